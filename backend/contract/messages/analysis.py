"""What is said of evaluations, area estimates, reviews, stands, permits and exports."""

TEMPLATES = {
    # Evaluation: progress and notices
    "scoring_pixels": "Comparing the map with the reference",
    "scoring_segments": "Matching their patches",
    "reference_all_yes": "No class field was chosen (--field), so every shape in {name} counts as "
    "yes.",
    "reference_taken_as_complete": "{name} marks nothing as no, so all the rest of the map counts "
    "as no. If only a part was surveyed, give that as the area (--area).",
    "reference_has_no_negatives": "The reference marks no absence on the map, so no false alarm "
    "could be found and only recall means anything.",
    "map_has_no_positives": "The map says yes on no pixel that was scored. If it marks yes with "
    "255, which a mask takes for unknown, give 255 as its values (--values).",
    "reference_has_no_positives": "The reference says yes on no pixel that was scored. If it marks "
    "yes with 255, which a mask takes for unknown, give 255 as its values (--reference-values).",
    "reference_read_in_part": "{name} is large, so its pixels beyond the map were neither read nor "
    "counted as not assessed.",
    "tolerance_in_pixels": "The rasters have no scale, so the tolerance is taken in pixels.",
    # Evaluation: refusals
    "choose_mask_values": "{name} holds the value {value}. A mask has 1 for yes, 0 for no and 255 "
    "for unknown. For other rasters, give the values that mean yes on the map (--values) or in the "
    "labels (--vegetation), as in 3,4 or 18-19 or >=30. For LoveDA's labels, give loveda.",
    "choose_colours": "{name} holds colours, where a mask has numbers. For ISPRS labels, give "
    "isprs as the values (--vegetation), or some of: {classes}.",
    "not_label_colours": "{name} does not hold the colours of ISPRS labels. Check that it is the "
    "label file, and not the image.",
    "unknown_class": '"{value}" names no class of a raster. Give numbers, as in 3,4 or 18-19 or '
    ">=30; or loveda, or some of its classes ({loveda}); or isprs, or some of its ({isprs}).",
    "not_loveda": "{name} holds the value {value}, but LoveDA's labels run from 0 to 7. Give the "
    "numbers that mean yes instead.",
    "reference_needs_area": "{name} marks nothing as no, and the map is too large to take as all "
    "surveyed. Give the ground that was surveyed as the area (--area).",
    "field_of_raster": "{name} is a raster, which has no fields. Leave out the field (--field).",
    "tolerance_too_wide": "The tolerance is over {limit} pixels. Give {most:g} or less.",
    "curve_needs_scores": "{name} has no confidence raster beside it. To draw a curve, give a "
    "raster of scores (--scores).",
    "scores_off_map": "{name} has no score on any pixel that was compared. Check that it lies over "
    "the map.",
    "output_is_in_use": "{path} is named twice among the inputs and outputs. Give each output a "
    "name of its own.",
    # Evaluation: the page
    "evaluation_title": "How well the map matches the reference",
    "evaluation_byline": "{prediction} against {reference}",
    "evaluation_scores": "Scores",
    "evaluation_matching": "Matched by",
    "evaluation_pixel": "Pixel",
    "evaluation_segment": "Segment",
    "evaluation_within_metres": "Within {distance:.4g} m",
    "evaluation_within_pixels": "Within {distance:.4g} pixels",
    "evaluation_precision": "Precision",
    "evaluation_recall": "Recall",
    "evaluation_f1": "F1",
    "evaluation_f_beta": "F{beta:g}",
    "evaluation_iou": "IoU",
    "evaluation_overall": "Two-class mIoU: {miou:.3f}. Accuracy: {accuracy:.3f}.",
    "evaluation_meaning": "Precision is how much of what was mapped is real. Recall is how much of "
    "what is real was mapped. By segment, a whole patch is found if any of it is.",
    "evaluation_ground": "Ground",
    "evaluation_outcome": "Outcome",
    "evaluation_pixels": "Pixels",
    "evaluation_hectares": "Hectares",
    "evaluation_hit": "Hit: yes in both",
    "evaluation_miss": "Miss: yes in the reference alone",
    "evaluation_false_alarm": "False alarm: yes on the map alone",
    "evaluation_neither": "No in both",
    "evaluation_not_assessed": "The map does not assess a further {count:,} pixels of the "
    "reference.",
    "evaluation_curve": "Precision against recall",
    "evaluation_curve_caption": "The line follows every threshold of the scores, and the dot is "
    "the map. Average precision: {average:.3f}. F{beta:g} is highest, at {best:.3f}, for scores "
    "of {threshold:g} and over.",
    # Samples and estimates: progress
    "measuring_classes": "Measuring the map's classes",
    "sampling": "Drawing the sample",
    "comparing_points": "Comparing the points with the map",
    # Samples and estimates: notices
    "map_in_metres": "{name} has no CRS. Its units were taken as metres, which makes a pixel "
    "{area:g} square metres.",
    "took_255_as_unassessed": "{name} holds 0, 1 and 255, so 255 was taken as not assessed.",
    "zero_is_nodata": "{name} calls 0 no data, so only its 1s are assessed, and what it missed "
    'cannot be found. If 0 means "no", save it again without that nodata value.',
    "one_stratum": "{name} has one class, so no margin could be aimed for. To look harder for "
    "what it missed, give a number of points (--count).",
    "sampled_every_pixel": "The map has only {count} assessed pixels, and the sample holds all.",
    "took_as_degrees": "The coordinates in {name} were taken as WGS 84 longitude and latitude. If "
    "they are not, give their CRS (--crs).",
    "took_map_crs": "The coordinates in {name} were taken to be in the map's CRS. If they are "
    "not, give theirs (--crs).",
    "points_unlabelled": "Left out for having no label: {count} point(s).",
    "some_off_map": "Left out for lying off the map: {count} point(s), in row(s) {rows} of {name}.",
    "some_not_assessed": "Left out for lying on ground that was not assessed: {count} point(s), "
    "in row(s) {rows} of {name}.",
    "points_repeated": "{count} point(s) lie exactly on an earlier one, in row(s) {rows} of "
    "{name}. Each was counted: delete any that are copies.",
    "classes_not_mapped": "{count} point(s) have a class that is not on the map, in row(s) {rows} "
    "of {name}. Each such class gets its own estimate: correct any that are slips.",
    "few_points": "Only {count} labelled points lie in the map's class {value}, so the intervals "
    "are rough. Label at least {few} there.",
    "interval_may_be_narrow": "None of the {count} points in the map's class {stratum} was really "
    "class {value}. Up to {hectares:.2f} ha of it could still lie there, which its interval does "
    "not show. Label more points to narrow that down.",
    "named_class": "{value} ({name})",
    # Samples and estimates: refusals of the map
    "map_has_bands": "{name} has {count} bands. Choose a map with one band of classes, such as a "
    "clearing layer.",
    "not_classes": "{name} is not a map of classes: it holds fractions, or more than {most} "
    "values. Choose a mask, and not an image or a confidence layer.",
    "map_is_empty": "No pixel of {name} is assessed. Choose another map.",
    "map_has_no_scale": "The size of a pixel of {name} is unknown. Georeference it or, if Coppice "
    "made it, put it back beside its summary.json.",
    "map_off_globe": "The coordinates of {name} do not fit its CRS. Save it again with the right "
    "one.",
    # Samples and estimates: refusals of the sample
    "sample_needs_gpkg": "A sample is a GeoPackage, so {name} must end in .gpkg.",
    "sample_too_small": "{count} points are too few for this map's classes. Ask for at least "
    "{least}.",
    "margin_out_of_reach": "A margin of {margin:g}% is out of reach: the rarest class is "
    "{share:.2g}% of the map, and the largest sample, of {count} points, gives about {reached}%. "
    "Ask for a wider margin (--margin) or a number of points (--count), or map a smaller area.",
    # Samples and estimates: refusals of the points
    "unknown_points_crs": '"{crs}" is not a known CRS. Give a code such as EPSG:32635.',
    "not_points": "{name} holds no points. Choose a layer of points, a GPX file with waypoints, "
    "or a table saved as CSV.",
    "not_one_point": "Row {row} of {name} has a label but is not a single point. Give it one "
    "place, or delete it.",
    "no_class_field": "{name} has no field {field}. Choose the one that holds the true class "
    "(--field) from: {fields}.",
    "columns_alike": "{name} has several columns for the same thing: {columns}. Rename all but "
    "the one to use.",
    "no_point_labelled": "No point of {name} has a class in its field {field}. Label the points, "
    "or choose another field (--field).",
    "not_text": "{name} is not a text file. Save it from the spreadsheet as CSV UTF-8.",
    "no_coordinate_columns": "{name} has no row that names its coordinates. Head their columns "
    "lat and lon, x and y, easting and northing, or WKT, and separate columns with commas, "
    "semicolons or tabs.",
    "unclosed_quote": "Row {row} of {name} opens a quotation mark that is never closed. Close it, "
    "or delete it.",
    "row_too_long": 'Row {row} of {name} has more cells than its header: "{value}". Put quotation '
    "marks around any value that holds the separator, such as a decimal comma.",
    "not_degrees": 'Row {row} of {name} has "{value}" for its longitude and latitude. Write them '
    "as in 25.5042 or 25°30'15\"E, or head the columns x and y if they are not degrees.",
    "not_coordinates": 'Row {row} of {name} has "{value}" for its coordinates. Write plain '
    "numbers, or POINT (x y) in a WKT column. Head the columns lon and lat if they are degrees.",
    "unclear_comma": 'In "{value}", in row {row} of {name}, a comma could mark decimals or '
    "thousands. Write the coordinates with a decimal point and no thousands separator.",
    "not_yes_or_no": 'Row {row} of {name} has the class "{value}". Write 1 or 0, or yes or no, '
    "or leave it empty if it is unknown.",
    "not_a_class": 'Row {row} of {name} has the class "{value}". Write one of the map\'s classes '
    "({classes}), or leave it empty if it is unknown.",
    "too_many_labels": "The chosen field of {name} holds more than {most} different values. "
    "Choose the one that holds the true class (--field).",
    "points_off_map": "No labelled point of {name} lies on {map}. The first is at east {x}, north "
    "{y}. Check that those two are not swapped, and give their CRS (--crs).",
    "stratum_needs_points": "The map's class {value} has {count} labelled point(s) on it, and an "
    "interval needs at least 2 in every class. Label more points there. (Left out: {unlabelled} "
    "with no label, {off_map} off the map, {not_assessed} on ground that was not assessed.)",
    # The account of vegetation
    "account": "Account of vegetation",
    "account_opening": "Opening vegetation",
    "account_clearing": "Cleared",
    "account_regrowth": "Regrown",
    "account_outside_forest": "Cleared outside the forest",
    "account_rejected": "Mapped, but rejected in review",
    "account_drawn": "Drawn in review, but not mapped",
    "account_closing": "Closing vegetation",
    "account_assessed": "The account is of the {hectares} ha whose change was assessed.",
    "account_green_up": "Green-up, {hectares} ha, is not vegetation, and stands apart.",
    "account_adjusted": "Clearing and regrowth are those that count. The opening and the close are "
    "as mapped, so the lines between show where the two differ.",
    "because_obscured": "cloud, shadow or snow",
    "because_out_of_leaf": "out of leaf",
    "because_no_data": "no data",
    "hectares_because": "{hectares} ha {reason}",
    # Reviews, stands, permits and exports: progress
    "tallying": "Adding up the reviewed patches",
    "measuring_stands": "Measuring the stands",
    "checking_permits": "Checking the permits",
    "exporting": "Exporting the patches",
    # Reviews, stands, permits and exports: refusals
    "not_a_result": "{path} holds no Coppice result. Choose a folder that has a summary.json.",
    "result_too_new": "{path} was made by a later Coppice. Upgrade to use it.",
    "not_a_review": "{path} is not a Coppice review. Move it out of the result's folder.",
    "imagery_changed": "{name} is no longer among the images that this result was made from. Put "
    "it back, or map again.",
    "one_date": "This result has one date, and so no clearing. Map two dates or more.",
    "result_undated": "{name} has no date, so its clearing cannot be set against one. Map again "
    "with dates (--dates).",
    "not_stands": "{name} holds neither stands nor plots. Choose a layer of polygons or points.",
    "plots_need_radius": "{name} holds points. Give the radius of a plot, in metres (--radius).",
    "too_many_rows": "The table would have more than {limit} rows. Choose fewer stands.",
    "nothing_to_check": "Give a layer of permits, a cut-off date, or both.",
    "choose_permit_dates": "Choose the fields of {name} that hold a permit's first day "
    "(--start-field) and last day (--end-field), or - for none. These hold dates: {fields}.",
    "unclear_permit_date": '"{value}", in the field {field} of {name}, is not a date that can be '
    "read one way only. Write the dates as YYYY-MM-DD.",
    "permit_ends_first": "Permit {row} of {name} ends before it starts. Correct its dates.",
    "unknown_export": "{name} must end in .gpx, .kml or .geojson.",
    "export_needs_crs": "This result has no CRS, so it has no place on the globe. Map "
    "georeferenced imagery.",
    "nothing_to_export": "There are no patches to export.",
}
