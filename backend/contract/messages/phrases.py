"""Fixed English terms that jobs and results hold as values, and that are translated as shown."""

# By the context that a translator sees.
PHRASES = {
    "what labels teach": ("vegetation", "clearing"),
    "choice in a list": ("auto", "built-in", "small", "siamese"),
    "model's title": (
        *("Coppice's small network", "Random forest", "NDVI difference", "SegEarth-OV on CLIP"),
        *("NDVI threshold", "RVI threshold", "DINOv2 ViT-S, fine-tuned", "DINOv2 ViT-S, frozen"),
        *("DINOv2 ViT-L with registers, frozen", "DINOv3 ViT-S, frozen", "DINOv3 ViT-L, frozen"),
        *("quick training", "thorough training"),
    ),
}
CONTEXTS = {phrase: context for context, phrases in PHRASES.items() for phrase in phrases}
