"""What training says."""

TEMPLATES = {
    # Progress and notices
    "reading_labels": "Reading the images and labels",
    "loading_weights": "Loading what the network already knows",
    "licence": "{name!t} uses weights from {publisher}, under {licence}: {page}",
    "restricted_footnote": "* Read this licence at its source, then give --accept-licence.",
    "training_pretraining": "Learning from the near-infrared band",
    "training_teacher": "Learning from your labels",
    "pseudo_labelling": "Labelling the other dates",
    "training_student": "Teaching the fast model",
    "training_clearing": "Learning from your clearings",
    "training_extent": "Learning where the trees are",
    "saving_model": "Checking and saving the model",
    "kept_clearing": "On places that were held out, the clearing matches your labels with an IoU "
    "of {iou}. Before training it was {before}.",
    "resuming": "An interrupted run was found, and is being continued.",
    "hurried": "This computer was too slow or too busy for the usual number of steps, so training "
    "kept to your time instead. The same seed may give a slightly different model.",
    "kept_quick": "The quick model scores an IoU of {iou} on places that were held out.",
    "kept_only": "The model scores an IoU of {iou} on places that were held out.",
    "kept_student": "The student, which also learnt from the other dates, was kept: all dates "
    "considered, it is within 0.03 of its teacher or ahead. Match (IoU) on held-out places: "
    "{student}; the teacher's: {teacher}.",
    "kept_teacher": "The teacher was kept, as its student fell short. IoU on held-out places: "
    "{teacher}; the student's: {student}. More minutes may close the gap.",
    "kept_teacher_dates": "The teacher was kept, as its student agrees with it too little on the "
    "unlabelled dates (IoU {agreement}). More minutes may close the gap.",
    # Refusals
    "no_labels": "{name} holds no labels yet. Draw some, or choose another layer.",
    "labels_off_image": "No label lies on clear imagery. Check that the labels are over the "
    "images and have the right CRS. In a mask, 255 means unknown.",
    "only_vegetation": "All the labels say vegetation. Label some ground that is not, or mark an "
    "area as fully labelled.",
    "only_other": "No label on the imagery says vegetation. Label some. If a mask marks it with "
    "255, give that as the vegetation value (--vegetation).",
    "too_few_labels": "There are too few labels: {vegetation} pixels of vegetation and {other} of "
    "other ground. Label each in at least three separate places.",
    "too_little_clearing": "There is too little clearing to learn from. Mark it in at least three "
    "separate places that are clear on both dates.",
    "pairs_do_not_match": "{name} has no image of the same ground on the other date. Give one "
    "before and one after for each place.",
    "labels_do_not_pair": "No file in {name} has the name of an image, such as {example}. Give "
    "each label its image's name.",
    "no_such_field": "{name} has no field {field}. Choose one of: {fields}.",
    "choose_field": "Choose the field of {name} that holds the class (--field), from: {fields}.",
    "choose_values": "Choose the values of {field} in {name} that mean vegetation (--vegetation), "
    "from: {values}.",
    "pretraining_needs_nir": "Pre-training needs a near-infrared band, which these images lack. "
    "Turn it off.",
    "cannot_start_from": "{name} is not the small network, so training cannot start from it. "
    "Choose a bundled model or a student.",
    "no_weights": "The weights of {repository} could not be downloaded. Go online once, or choose "
    "a folder that holds them (--weights).",
    "no_weights_in_folder": "{path} has no {file}. Copy the files of {repository} there.",
    "weights_gated": "{repository} is open only to those whom its publisher has let in. Ask on its "
    "page and sign in with hf auth login, or choose a folder that holds it (--weights).",
    "weights_by_hand": "Download {file} from github.com/{repository}, and choose that file "
    "(--weights).",
    "licence_not_accepted": "{name!t} comes under {licence}, which limits its use. Read it at "
    "{page}, and then accept it (--accept-licence).",
    "extra_missing": "{name!t} needs {module}, which is not installed. Install Coppice's {extra} "
    "extra, or that package, in the Python that trains.",
    "network_needs_picture": "{name!t} reads pictures in red, green and blue, and these images "
    "hold reflectance. Choose the small network, or a baseline.",
    "wrong_weights": "These are not the weights of {repository}, or they are damaged. Download "
    "them again. ({detail})",
    "no_cuda_for_torch": "PyTorch finds no CUDA device. Choose the CPU.",
    "view_off_image": "The map view is off {name}. Move it onto the image.",
    "too_small_to_suggest": "The imagery has too little clear ground to choose from. Label it all.",
    "model_exists": "{path} exists already. Choose another name, or ask to replace it "
    "(--overwrite).",
    "dates_swapped": "{after} is earlier than {before}. Give the earlier date as before.",
    "labels_teach_other": "{name} was drawn to teach {purpose!t}. Choose other labels.",
    "no_verdicts": "This result has no verdicts to learn from. Accept or reject some patches "
    "first.",
}
