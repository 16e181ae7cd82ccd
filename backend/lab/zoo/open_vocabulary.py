"""Maps whatever the user's words name, with CLIP. Nothing is trained."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...contract.errors import CancelledError, CoppiceError
from ...contract.events import Progress
from ...contract.jobs import TrainJob
from ...contract.messages import Message
from ...training.examples.example import Example
from ...training.hardware import choose_device
from ...training.networks.clip import OpenVocabulary
from ...training.networks.weights import Weights
from ...training.prediction import pooled_iou, squares
from ...training.session import VALIDATION, Session, Trained
from .prompts import phrases

CLIP = Weights(
    "openai/clip-vit-base-patch16",
    "57c216476eefef5ab752ec549e440a49ae4ae5f3",  # pragma: allowlist secret
    "CLIP ViT-B/16 (OpenAI, MIT)",
    ("config.json", "tokenizer_config.json", "tokenizer.json", "pytorch_model.bin"),
)
# What the user's words compete with. Each kind has the words that would mean the same.
_GROUND = (
    ("buildings", "roofs", "houses"),
    ("a road", "roads", "pavement"),
    ("bare ground", "soil", "sand"),
    ("water", "rivers", "lakes"),
    ("grass", "grassland", "lawns", "meadows", "pasture", "vegetation"),
    ("farmland", "crops", "cropland", "fields"),
    ("trees", "forests", "woods", "woodland", "shrubs", "canopy", "vegetation"),
)


def fit(session: Session[TrainJob], name: str) -> Trained:
    job, wanted = session.job, phrases(session.job.prompt)
    others = background(wanted)
    with CLIP.loading():
        network = OpenVocabulary(CLIP.folder(job.weights), wanted, others)
    network.to(choose_device(job.device)).eval()
    credits = [f"{CLIP.credit}, by SegEarth-OV's method, against: {', '.join(others)}"]
    if not session.validation:
        return Trained(network, credits, {}, Message("kept_prompt", {"prompt": job.prompt}))
    iou = pooled_iou(network, squares(_with_progress(session), network.crop))
    return Trained(network, credits, {VALIDATION: iou}, Message("kept_only", {"iou": iou}))


def background(wanted: Sequence[str]) -> list[str]:
    """The kinds of ground that the prompt does not name."""
    said = {phrase.lower().split()[-1].rstrip("s") for phrase in wanted}
    others = [
        kind[0] for kind in _GROUND if said.isdisjoint(w.split()[-1].rstrip("s") for w in kind)
    ]
    if not others:
        raise CoppiceError("prompt_leaves_nothing")
    return others


def _with_progress(session: Session[TrainJob]) -> Iterator[Example]:
    for number, example in enumerate(session.validation):
        done = 0.1 + 0.8 * number / len(session.validation)
        if not session.say(Progress(done, Message("scoring_prompt"))):
            raise CancelledError
        yield example
