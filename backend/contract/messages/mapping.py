"""What is said of imagery, models and maps, and by every job."""

TEMPLATES = {
    # The command line
    "unknown_language": 'Coppice has no language "{language}". Choose one of: {choices}.',
    "wrote": "Wrote {path}",
    "wrote_tables": "Wrote {path}, {csv} and {xlsx}",
    "wrote_points": "Wrote {count} points to {path}",
    "wrote_patches": "Wrote {count} patches to {path}",
    "results_are_in": "Results are in {path}",
    "model_is": "The model is {path}",
    "expect_margin": "Expect a margin of about {margin:.0f}% on the rarest class's area.",
    "overall_accuracy": "Overall accuracy {overall}, from {points} points. Intervals are 95%.",
    # Engines
    "no_engine": "The engine {engine} can't run this model here ({detail}). Choose auto.",
    "engine_failed": "The engine {engine} failed ({detail}), so a slower one is used.",
    "gpu_smaller_batches": (
        "The GPU failed on a batch, perhaps for lack of memory. It now takes {tiles} at a time."
    ),
    # Progress
    "opening": "Opening the images",
    "aligning": "Lining up the dates",
    "mapping": "Mapping",
    "writing": "Writing layers and patches",
    "resumed": "Carried on from an unfinished run, which had mapped {percent}% of the area.",
    "needs_cluster_extra": "A scheduler needs Dask in the backend's Python. Install it with: "
    "pip install distributed",
    "no_scheduler": "No Dask scheduler answers at {address}: {detail}",
    "no_workers": "The scheduler at {address} has no workers. Start some with 'dask worker'.",
    "cluster_lacks_coppice": "The cluster can't load Coppice. Install the same version for the "
    "scheduler and every worker. ({detail})",
    "storage_not_shared": "The worker at {worker} can't see {path}. The imagery and the output "
    "folder must be on storage that every worker has at the same path.",
    "cluster_failed": "The cluster failed: {detail}. Run the same job again to carry on.",
    "reading_features": "Looking at the imagery",
    # Layers
    "vegetation": "Vegetation",
    "clearing": "Clearing",
    "regrowth": "Regrowth",
    "green_up": "Green-up, trees unconfirmed",
    # Notices
    "reported_by_period": "All {scenes} scenes were used, and are reported in {periods} period(s). "
    "Each patch has its own dates.",
    "out_of_leaf": "Woods were out of leaf on {dates}. Up to {hectares:.2f} ha could not be told "
    "from felled ground then, and are not assessed. Add a date in leaf.",
    "out_of_leaf_period": "In the period(s) to {dates}, up to {hectares:.2f} ha were seen only "
    "out of leaf, and are not assessed.",
    "chose_alpha": "Alpha is {alpha}. Expect a precision of about {precision} and a recall of "
    "about {recall}, on ground like that on which they were measured.",
    "aim_too_high": "No alpha reaches that score. The nearest is {alpha}, with a precision of "
    "about {precision} and a recall of about {recall}.",
    "nothing_assessed": "No ground could be assessed: it is all cloud, shadow, snow, bare woods or "
    "missing data.",
    "chose_aerial": "Model: aerial, because the imagery is a picture with {resolution} m pixels.",
    "chose_satellite": "Model: satellite, because the imagery is reflectance with {resolution} m "
    "pixels.",
    "chose_as_asked": "Model: {model}, as you chose.",
    "took_bands_as": "{name} does not name its bands. From its pixels, they are {bands}.",
    "took_as_landsat": "{name} holds Landsat Collection 2 values, and was scaled as such.",
    "took_full_scale": "{name} states no scale. From its pixels, {white} is a reflectance of 1.",
    "removed_offset": "{name} still holds Sentinel-2's offset of 0.1, which was taken off.",
    "ignored_offset": "{name} states an offset that its pixels do not have, so it was ignored.",
    "mosaicked": "{count} sheets, starting with {name}, were joined as one date.",
    "undated": "Not every image has a date, so they were taken in this order: {names}.",
    "aligned": "{name} lay {pixels} pixels ({metres} m) out of register, and was moved to match.",
    "likewise": "The same goes for {count} more: {names}",
    "too_coarse": "The pixels are {resolution} m wide, and the {model} model is made for up to "
    "{coarsest} m. Check the map before you rely on it.",
    # Sources
    "no_images": "There is no imagery. Choose at least one image.",
    "missing": "{path} does not exist. Check the path, or reconnect its drive.",
    "unreadable": "{name} cannot be read. It may be incomplete or out of reach: copy or download "
    "it again. ({detail})",
    "unknown_format": "{name} is not in a raster format that Coppice reads. If QGIS shows it, map "
    "it from there, or save it as a GeoTIFF.",
    "no_rasters": "{name} holds no imagery. Choose a raster, a product, or a folder of rasters.",
    "several_rasters": "{name} holds several rasters. Choose one of them: {rasters}",
    "product_incomplete": "The product {name} lacks its image files. Download it again in full.",
    "bad_date": '"{value}" is not a date. Write it as YYYY-MM-DD, or give the year alone.',
    "bad_years": '"{value}" is not a range of years. Write it as 2016-2021.',
    "years_need_dates": "{name} has no date, so it cannot be chosen by year. Give it one "
    "(--dates), or leave it out.",
    "no_scenes_in_years": "There is no scene of {years}. Choose other years.",
    "periods_need_dates": "Every image needs a date to be reported by year or month. Give them "
    "dates (--dates), or report every date.",
    "too_many_periods": "A result holds at most {limit} periods. Report by year (--every).",
    # Bands
    "too_few_bands": "{name} has {count} band(s), and mapping needs colour. If each band is a "
    "file of its own, choose their folder.",
    "band_order_unknown": "The order of the {count} bands in {name} cannot be told. Set its bands "
    "in file order (--bands), as in blue,green,red,nir, or nir,red,green for colour-infrared.",
    "too_many_bands": "{given} bands were named for {name}, which has {count}. Correct the list.",
    "unknown_band": '"{value}" is not a band. Use blue, green, red, nir, swir1, swir2, scl, '
    "qa_pixel or alpha, and - for a band to skip.",
    "repeated_band": '"{value}" names a band twice. Use - for a band to skip.',
    "missing_bands": "{name} lacks what the {model} model needs: {bands}. Correct its bands "
    "(--bands), or use imagery that has them.",
    # Geometry
    "no_resolution": "{name} has no georeference. Give its pixel size in metres (--resolution).",
    "no_crs": "{name} has no coordinate system, and its pixel size does not look like metres. Set "
    "its CRS (--crs).",
    "wrong_crs": "The coordinates of {name} do not fit its CRS. Set the right one (--crs). "
    "({detail})",
    "partly_georeferenced": "Only one of {first} and {second} has a georeference and a CRS, so "
    "they cannot be lined up. Give both one.",
    "sizes_differ": "{first} and {second} differ in size and have no georeference, so they cannot "
    "be lined up. Georeference them.",
    "no_overlap": "These images do not overlap: {names}. Check their CRS. If they are sheets of "
    "one survey, give them the same date.",
    "area_off_image": "The area {name} does not overlap the imagery. Check its place and its CRS.",
    "area_has_no_polygons": "The area {name} holds no polygons. Choose a polygon layer.",
    "several_layers": "{name} holds several layers ({layers}). Save one on its own.",
    # Models
    "unknown_model": "{name} is neither a model file nor one of: {choices}.",
    "model_corrupt": "The model {name} is damaged. Get a new copy of it. ({detail})",
    "model_has_no_card": "{name} has no card, so Coppice cannot tell how to run it. If it is a "
    "segmenter, use Fill in a model's card, in the Processing toolbox (coppice card).",
    "model_too_new": "The model {name} was made by a later Coppice. Upgrade to use it.",
    "model_reaches_outside": "The model {name} refers to other files or to code, so it was not "
    "loaded. Use a model that is whole in one file.",
    "model_needs_picture": "The {model} model maps aerial pictures, and {name} is satellite "
    "reflectance. Choose Auto.",
    "model_needs_reflectance": "The {model} model maps satellite reflectance, and {name} is a "
    "picture. Choose Auto, or use the original product.",
    "mixed_imagery": "{picture} is a picture and {reflectance} is satellite reflectance, which no "
    "model can compare. Map them separately.",
    "satellite_picture": "{name} is a stretched 8-bit picture with {resolution} m pixels, as "
    "exported from satellite imagery. The bundled models would map it wrongly. Use the original "
    "product, with its near-infrared band, or train a model on such pictures (--model).",
    "no_cuda": "No CUDA device can run the model. Install onnxruntime-gpu, or choose the CPU.",
    "needs_training_tier": "This needs the backend's training tier. Install it from the Coppice "
    "panel, or with pip as the extra named train.",
    "no_cloud_weights": "OmniCloudMask's weights could not be downloaded. Go online once, or use "
    "the built-in cloud test. ({detail})",
    "one_aim": "Ask for only one of alpha, precision, recall and F-beta.",
    "no_trade_off": "The {model} model has no scores of its clearing. Set alpha yourself, or give "
    "the precision and recall that you measured (--measured).",
    "bad_measured": "The measured scores are a precision and a recall, each between 0 and 1.",
    "no_features": "The model {name} does not give out its feature maps. Choose another.",
    # Limits and settings
    "too_large": "The job has {size} billion pixels, and the limit is {limit} billion. Choose a "
    "smaller area, or fewer dates.",
    "too_many_dates": "A job takes at most {limit} dates. Split the series.",
    "too_many_files": "{name} holds more than {limit} rasters. Choose a folder inside it.",
    "bad_setting": "The {name!t} cannot be {value}. Give a number from {least} to {most}.",
    "one_for_each": "{option} has {given} value(s) for {count} image(s). Give one for each.",
    "usage": "{detail}. See {command} --help.",
    # Output
    "results_exist": "{path} already holds results. Choose another folder, or ask to replace them "
    "(--overwrite).",
    "file_exists": "{path} exists already. Choose another name.",
    "cannot_write": "Results cannot be written to {path}. Choose another folder. ({detail})",
    "disk_full": "The disk that holds {path} is full. Free some space, or choose another folder.",
    "output_locked": "{name} cannot be replaced, so the earlier result was kept. Close whatever "
    "has it open, or choose another folder.",
    # Evaluation
    "nothing_to_score": "{prediction} and {reference} have no known pixel in common. Check that "
    "they overlap.",
    # Anything else
    "out_of_memory": "The computer ran out of memory. Close other programs, or use fewer threads.",
    "unexpected": "Coppice stopped on an error that it did not expect: {detail}",
}
