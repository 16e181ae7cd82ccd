"""What is said of reviews, stands, permits and exports."""

TEMPLATES = {
    # Progress
    "tallying": "Adding up the reviewed patches",
    "measuring_stands": "Measuring the stands",
    "checking_permits": "Checking the permits",
    "exporting": "Exporting the patches",
    # Refusals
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
