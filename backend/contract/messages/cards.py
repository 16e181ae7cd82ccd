"""The text of model cards. A card stores each as English, with its id and arguments beside it."""

TEMPLATES = {
    # Descriptions
    "card_about_aerial": "Trees and shrubs in drone and aerial pictures of about 0.05 to 2 m a "
    "pixel.",
    "card_about_satellite": "Forest in Sentinel-2, Landsat and PlanetScope reflectance.",
    "card_about_imported": "A segmenter made elsewhere.",
    "card_about_imported_classes": "{description} Taken as vegetation: {classes}.",
    "card_about_vegetation": "Vegetation as the labels define it ({model!t}, seed {seed}).",
    "card_about_prompt": 'What {model!t} takes for "{prompt}".',
    "card_about_clearing": "Clearing as the labels define it ({network!t} network, seed {seed}).",
    "card_about_review": "{model}, fine-tuned on a review (seed {seed}).",
    # What a model was trained on
    "card_data_ohio": "Ohio: USDA NAIP, with labels by yinx111 (2025)",
    "card_data_california": "California: USDA NAIP, with points by Ventura et al. 2024 (CC BY "
    "4.0), model-labelled",
    "card_data_neon": "NEON forest plots: NEON and Weecology (MIT), in part model-labelled",
    "card_data_dubai": "Dubai: Humans in the Loop and MBRSC (reported CC0)",
    "card_data_aerial_weights": "Started from MobileNetV4 (timm, Apache-2.0); labels taught by "
    "DINOv2 (Meta, Apache-2.0)",
    "card_data_rondonia": "Rondonia points: Sanchez, Picoli, Simoes, Camara et al., INPE (MIT)",
    "card_data_pantanal": "Pantanal points: A. Sanchez (MIT)",
    "card_data_kenya": "Kenya pixels: pyeo (GPL-3)",
    "card_data_australia": "Australia pixels: C. Bradley, with labels by N. Pucino (MIT)",
    "card_data_drylands": "Dryland plots: Avoin (MIT), after Bastin et al. 2017",
    "card_data_world_chips": "World chips: IBM TerraMind examples (Apache-2.0), model-labelled",
    "card_data_british_columbia": "British Columbia composites: PEOPLE-ER (Apache-2.0)",
    "card_data_laos": "Laos scene: Copernicus Sentinel data, through Major TOM and rico-hdl (MIT)",
    "card_data_s2glc": "European woods: Sentinel-2 through Preligens and ENS Challenge Data "
    "(Etalab), model-labelled by S2GLC, Malinowski et al. 2020",
    "card_data_europe_chips": "European chips: Copernicus Sentinel data, model-labelled by Dynamic "
    "World (Google, National Geographic and WRI, Apache-2.0)",
    "card_data_belgium": "Belgian farmland: Sentinel-2 through ESA WorldCereal (MIT), "
    "model-labelled",
    "card_data_california_fires": "California's fires: Copernicus Sentinel data, model-labelled",
    "card_data_landsat": "Pará and Porto Velho: USGS Landsat through MultiEarth (MIT) and Tarazona "
    "(Apache-2.0), model-labelled",
    "card_data_singles": "Skåne, Punjab and Shark Bay: Sentinel-2 through Lanaras (GPL-3) and "
    "SSL4EO-S12 (MIT), model-labelled",
    "card_data_australia_field": "Australian field sites: JRSRP and TERN (CC BY 4.0)",
    "card_data_labels": "{hectares:.4g} ha of labels on {count} tiles of {images}",
    "card_data_no_labels": "No labels, and {count} tiles of {images}",
    "card_data_unlabelled": "{count} unlabelled tiles",
    "card_data_pixels": "{count} of the labelled pixels",
    "card_data_started_from": "Started from {weights}",
    "card_data_segearth": "{weights}, by SegEarth-OV's method, against: {words}",
    "card_data_vegetation_rule": "Vegetation where {index} is over {threshold:.3g}",
    "card_data_clearing_rule": "Clearing where it then falls by over {fall:.3g}",
    # What it was not tested on
    "card_untested_aerial": "Snow, tropical forest, plantations and orchards, black-and-white "
    "photographs.",
    "card_untested_satellite": "PlanetScope, mangroves, burnt forest, and dry woodland with an "
    "open canopy.",
    "card_untested_reflectance": "Labelled PlanetScope, mangroves, plantations of palms, and "
    "tropical dry forest.",
    "card_untested_other_places": "Places, seasons and cameras unlike those that it was trained "
    "on.",
    "card_untested_no_labels": "Everything: with no labels, it could not be scored.",
    "card_untested_imported": "Everything: Coppice neither trained it nor scored it.",
    "card_untested_boxes": "Everything. It draws boxes, so its areas are coarse.",
    # Licences
    "card_licence_authors": "Its author's choice, within the terms of the imagery, labels and "
    "weights",
    "card_licence_agpl": "AGPL-3.0, and within the terms of the imagery and labels",
    # The names of scores. `ground` is one of the sets below.
    "card_score_vegetation_iou": "{ground}: vegetation IoU",
    "card_score_clearing_iou": "{ground}: clearing IoU",
    "card_score_change_f1": "{ground}: change F1",
    "card_score_clearing_f1": "{ground}: clearing F1",
    "card_score_regrowth_f1": "{ground}: regrowth F1",
    "card_score_false_change": "{ground}: false change, %",
    "card_score_felled_trees_found": "{ground}: share of the felled trees found",
    "card_score_share_found": "{ground}: share found",
    "card_score_weeds": "{ground}: weeds reported as regrowth, ha",
    "card_score_false_clearing": "{ground}: false clearing, ha",
    "card_score_taken_for_clearing": "{ground}: share taken for clearing",
    "card_score_agreement": "unlabelled dates: IoU with the teacher",
    "card_score_carried": "unlabelled dates: IoU with carried-over labels",
    # The sets on which a model was scored
    "card_set_held_out": "held-out places",
    "card_set_points_composed": "held-out points, composed",
    "card_set_places_composed": "held-out places, with composed fellings",
    "card_set_points_measured": "held-out points, as measured",
    "card_set_place_held_out": "{place}, held out",
    "card_set_place_restyled": "{place}, held out and restyled",
    "card_set_place_composed": "{place}, held out and composed",
    "card_set_place_wide_forest": "{place}, held out, as wide forest and restyled",
    "card_set_test": "test set {place}",
    "card_set_test_years": "test set {place} {first:g} to {last:g}",
    "card_set_test_dry": "test set {place}, green to dry",
    "card_set_test_month": "test set {place} month {month}",
    "card_set_test_scene": "test set {place} scene {scene}",
    "card_set_test_reversed": "test set {place} reversed, six years apart",
    "card_set_test_felled": "test set {place}, felled from edge to edge",
    "card_set_test_harvested": "test set {place}, harvested fields",
    "card_set_test_cloud": "test set {place} under missed cloud",
    "card_set_test_leaf_out": "test set {place} at leaf-out",
    "card_set_test_shifted": "test set {place} shifted 2 px",
}
