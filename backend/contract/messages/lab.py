"""What prompted models and comparisons say, and the words of a comparison's page."""

TEMPLATES = {
    # Models that take words in place of labels
    "scoring_prompt": "Checking the words against your labels",
    "kept_prompt": 'The model looks for "{prompt}". It has not been scored, so check its maps.',
    "kept_grounding": 'The model draws boxes around "{prompt}", so its hectares are too coarse to '
    "report. It has not been scored, and maps only where its weights are.",
    "bad_prompt": "Give from 1 to {phrases} things to look for, separated by commas, in at most "
    "{length} characters and without < or >. For example: trees, forest, shrubs.",
    "prompt_leaves_nothing": "These words name every kind of ground. Name only what to map.",
    "grounding_needs_tier": "{name} runs on {model}, which needs PyTorch. Install the training "
    'tier in the Train tab, or with pip install "coppice-qgis[train,grounding]".',
    "grounding_not_accepted": "{name} runs on {model}, whose licence ({licence}) has not been "
    "accepted on this computer. Make a model with it here once (coppice train --network {entry} "
    "--accept-licence), then map again.",
    "grounding_engine": "{name} runs on PyTorch only. Choose auto, cpu or cuda, not {engine}.",
    # The progress of a comparison
    "compare_training": "{model!t} ({number} of {count}): training",
    "compare_scoring": "{model!t} ({number} of {count}): scoring",
    "compare_timing": "Timing the model",
    # Refusals
    "compare_no_models": "Choose at least one model to compare.",
    "compare_test_pairs": "Test images and test labels go together. Give both, or neither.",
    "compare_same_test": "The test labels are the training labels, on the same images. Give "
    "others, or none, and some places will be kept for the test.",
    "compare_too_few_places": "The labels cover too little ground to keep some for a test. Label "
    "vegetation and other ground in at least six separate places each.",
    "compare_test_has_no_vegetation": "No label of {name} says vegetation, so nothing can be "
    "scored on it. Check the values that mean vegetation.",
    "compare_bad_data_set": 'Another data set needs images and labels, and "{given}" does not fit. '
    "It may also have a resolution in metres, bands, vegetation, a field and a name.",
    # Why something was not measured
    "compare_skipped": "{model!t} was not measured. {reason}",
    "compare_cancelled": "The comparison was stopped before this was finished.",
    "compare_too_slow": "It would have taken too much of the time. Give more minutes.",
    "compare_died": "The model stopped the process that ran it. It may need more memory.",
    # The verdict
    "compare_winner": "{model!t} maps your ground best, with an IoU of {iou:.3f}.",
    "compare_only": "{model!t} scores an IoU of {iou:.3f}. No other model was measured.",
    "compare_tied": "These are tied, as your test ground cannot tell them apart: {models!t}. "
    "{model!t} has the highest IoU, {iou:.3f}, and {fastest!t} is the fastest of them.",
    "compare_unsure": "{model!t} has the highest IoU, {iou:.3f}, but there are too few test "
    "places to say that it is the best. Label more places.",
    "compare_none": "No model could be measured.",
    # The page
    "compare_title": "Which model maps your ground best?",
    "compare_byline": "Compared by Coppice on {date}",
    "compare_answer": "The answer",
    "compare_use": "To map with it, choose {file} as the model.",
    "compare_stopped": "The comparison was stopped early, so it shows only what was finished.",
    "compare_same_ground": "The test images show ground that the training images show too. Where "
    "the same places are labelled in both, trained models will do less well on new places.",
    "compare_as_it_is": "Scored as they are, with no training here: {models}. If one of them has "
    "learnt from this ground before, its score is too high.",
    "compare_accuracy": "Accuracy",
    "compare_accuracy_key": "IoU is the ground that both the map and your labels call vegetation, "
    "as a share of the ground that either does: 1 is a perfect match. F1 is a kinder measure of "
    "the same thing. mIoU also counts open ground, and accuracy is the share of pixels that are "
    "right.",
    "compare_accuracy_chart": "IoU on the test ground. Longer is better. A black line shows the "
    "range in which the score would probably (95%) lie with other test places like these.",
    "compare_not_measured": "Not measured",
    "compare_cost": "Size and speed",
    "compare_cost_key": "Each model was timed alone, on one core or the graphics card, with the "
    "engine that would map a large image here. Mapping uses every core. "
    "Time and GFLOPs (billions of "
    "operations) are for a million pixels of map. Memory is the peak of the whole process. A "
    "blank could not be counted.",
    "compare_cost_chart": "Shorter is better.",
    "compare_learning": "How they learnt",
    "compare_iou_chart": "IoU on the held-out places that pick each model's best moment, against "
    "the share of its training time. A line that still climbs at the end wants more minutes.",
    "compare_loss_chart": "Loss, or the error on the training labels. It should fall and level "
    "off. Models differ in how they count it, so compare the shapes alone.",
    "compare_robustness": "In other light",
    "compare_robustness_key": "The change in IoU when {hectares} ha of the test ground is made "
    "darker, brighter, flatter, harsher, blurred or shaded. Near 0 is steady.",
    "compare_robustness_chart": "IoU lost in the worst condition. Shorter is better.",
    "compare_brightness": "Brightness {level}",
    "compare_contrast": "Contrast {level}",
    "compare_blur": "Blur over {level} pixels",
    "compare_shadow": "Shadow, {level} of the light",
    "compare_transfer": "On other ground: {name}",
    "compare_transfer_chart": "IoU with no further training, on {hectares} ha. Native is that "
    "imagery's own {native} m pixels. Matched is resampled to the {matched} m of yours.",
    "compare_method": "How it was done",
    "compare_own_test": "The scores come from your test images and labels, which neither trained "
    "a model nor picked its best moment.",
    "compare_held_out_test": "Your labels were split by place into three parts, the same for "
    "every model: one to learn from, one to pick its best moment, and one for these scores alone.",
    "compare_test_size": "{hectares} ha were scored, in {places} squares {metres} m wide. The "
    "ranges come from drawing those squares at random. They leave out the luck of training, "
    "which another seed would show.",
    "compare_training_time": "Each model that was trained had up to {minutes} minutes, with seed "
    "{seed}. Large networks gain most from more time. What was scored is each saved model file.",
    "compare_range": "{low:.3f} to {high:.3f}",
    "column_model": "Model",
    "column_left_out": "Not measured",
    "column_why": "Why",
    "column_iou": "IoU",
    "column_likely_range": "Likely range",
    "column_f1": "F1",
    "column_miou": "mIoU",
    "column_pixels_right": "Accuracy",
    "column_parameters": "Parameters (millions)",
    "column_gflops": "GFLOPs",
    "column_seconds": "Time to map (s)",
    "column_megabytes": "Memory (MB)",
    "column_training_seconds": "Training (s)",
    "column_mean_change": "Mean change",
    "column_worst_change": "Worst change",
    "column_worst_condition": "Worst condition",
    "column_native": "Native",
    "column_matched": "Matched",
}
