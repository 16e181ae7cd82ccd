"""What the Review tab says of a result's layers, and of the patch in hand."""

from __future__ import annotations

from collections.abc import Sequence

from ....backend.contract.jobs import ACCEPTED
from ...layers.names import by_kind, kind_names, layer_name
from ...review.queue import PatchQueue
from ...review.review import Review
from ...wording import hectares, percent, tr


def layer_choices(review: Review) -> list[tuple[str, list[str], int]]:
    """The name, layers and number of patches of each kind, and of each of its periods."""
    groups = []
    for kind, entries in by_kind({"layers": list(review.layers.values())}).items():
        if len(entries) > 1:
            groups.append((tr("{kind}, all dates").format(kind=kind_names()[kind]), entries))
        groups += [(layer_name(entry), [entry]) for entry in entries]
    return [
        (name, [entry["patch_layer"] for entry in own], sum(entry["patches"] for entry in own))
        for name, own in groups
    ]


def describe_patch(queue: PatchQueue, layers: Sequence[str]) -> str:
    review, patch = queue.review, queue.patch
    if patch is None:
        return tr("No patches were mapped here. You can draw any that were missed.")
    sentences = [
        tr("Patch {number} of {count}: {hectares} ha, {confidence} sure.").format(
            number=queue.at + 1,
            count=len(queue.keys),
            hectares=hectares(patch.hectares),
            confidence=percent(patch.confidence),
        )
    ]
    if verdict := review.verdict_on(patch):
        accepted = tr("Reshaped.") if review.reshaped(patch) else tr("Accepted.")
        sentences.append(accepted if verdict.verdict == ACCEPTED else tr("Rejected."))
    if sum(len(review.reviewed[layer]) for layer in layers) == len(queue.keys):
        sentences.append(tr("All are reviewed."))
    return " ".join(sentences)
