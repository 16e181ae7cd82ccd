"""What is said of baselines, and of models that were made elsewhere."""

TEMPLATES = {
    "needs_labels": "This model learns from labels, and there are none. Give some (--labels).",
    "not_in_catalogue": "There is no network called {name}. Choose one of: {choices}.",
    "scoring_baseline": "Scoring the places that were held out",
    "baseline_needs_nir": "{model!t} needs a near-infrared band, which these images lack. Name "
    "it if they have one (--bands), or choose the random forest.",
    # Classes
    "chose_classes": "Model: {model}, with these classes as vegetation: {classes}.",
    "choose_classes": "Choose the classes of {name} that are vegetation (--classes), from: "
    "{classes}.",
    "no_such_class": '{name} has no class "{value}". Choose from: {classes}.',
    "every_class": "With every class of {name} as vegetation, nothing else is left. Choose fewer.",
    "model_has_no_classes": "The {name} model has no classes to choose from. Leave them out "
    "(--classes).",
    # Graphs
    "other_kind_of_model": "{name} is a model of the type {kind}. Coppice maps with segmentation "
    "models only: choose one of those.",
    "not_a_segmenter": "{name} does not take one image and give a map of it, so it is not a "
    "segmenter that Coppice can run. Choose another model.",
    "model_does_not_run": "{name} failed on a trial image. Check its bands and its tile size. "
    "({detail})",
    "bad_tile": "The tiles of {name} must be from {least} to {most} pixels a side, and less in a "
    "fixed batch. Give another size (--tile), or export it again.",
    "bad_standardisation": "{name} takes {count} band(s). Give a mean and a standard deviation "
    "over 0 for each.",
    # Cards
    "model_needs_card": "{name} takes {count} bands, and does not say which. Name them with Fill "
    "in a model's card, in the Processing toolbox (coppice card).",
    "other_band_count": "{name} takes {count} band(s), and {given} were named. Correct the list "
    "(--bands).",
    "bad_card_bands": '"{value}" is not a list of bands. Name each once, from: {choices}.',
    "model_has_card": "{name} has a card already. Map with it as it is.",
    "would_replace_original": "{path} is the original, which is never altered. Choose another "
    "name.",
}
