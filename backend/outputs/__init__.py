"""From confidences to masks, patches and hectares."""
