"""Measure the training feature: `python benchmarks/training.py DATA_FOLDER [CASE ...]`.

Every figure is pooled vegetation IoU. The models are thrown away. Zijinshan's 2024 labels only
score, except in the case `quick`, which trains on ten tiles of them and is scored on the rest.
"""

from __future__ import annotations

import argparse
import math
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from bench import Bench

from coppice.backend.contract.jobs import Image, Labels, TrainJob
from coppice.backend.io.datasets import reading
from coppice.backend.training import thorough
from coppice.backend.training.examples.crops import CropSampler
from coppice.backend.training.examples.example import Example
from coppice.backend.training.job import prepare
from coppice.backend.training.networks.resnet import ResNetDecoder
from coppice.backend.training.prediction import pooled_iou
from coppice.backend.training.pseudo_labels import pseudo_labelled
from coppice.backend.training.recipes import Budget, IndexDecoders, segmentation_recipe
from coppice.backend.training.session import TrainingSession

_TEN = [f"{number:02}" for number in range(0, 67, 7)]
_TAUS = (0.70, 0.75, 0.80, 0.85)


class Trials:
    def __init__(self, data: Path, scratch: Path, minutes: float, seeds: int) -> None:
        self.data, self.scratch, self.minutes, self.seeds = data, scratch, minutes, range(seeds)
        self.years = {year: data / f"test/zijinshan/{year}" for year in (2022, 2023, 2024)}

    def full(self) -> None:
        self._command("2022-23 labelled", [self.years[2022], self.years[2023]], [2024])

    def ten(self) -> None:
        self._command("10 tiles of 2022 labelled", [self._some(self.years[2022], _TEN)], [2024])

    def quick(self) -> None:
        tiles = self._some(self.years[2024], _TEN)
        self._command("Quick, 10 tiles of 2024", [tiles], [], "--method", "quick")

    def parts(self) -> None:
        """Each seed's students share a teacher. Each stage gets its usual share of the steps."""
        truth = self._session([self.years[2024]], [], 0).examples
        scores = defaultdict(list)
        for seed in self.seeds:
            session = self._session([self.years[2022], self.years[2023]], [self.years[2024]], seed)
            teacher = thorough.fine_tune(session, session.job.teacher, thorough.TEACHER_END).network
            scores["SAM 2.1 teacher"].append(pooled_iou(teacher, truth))
            lessons = thorough.predict_unlabelled(session, teacher)
            fair = thorough.remove_bias(session, teacher, lessons)
            # The student, tau (None for no teacher), and whether labels carry over.
            variants: dict[str, tuple[str, float | None, bool]] = {
                "The paper's recipe: SAM 2.1 student": ("sam2.1-tiny", 0.7, False),
                "Labels alone": ("small", None, False),
                **{f"Self-training, tau {tau:.2f}": ("small", tau, False) for tau in _TAUS},
                "Carried-over labels": ("small", None, True),
                "Both (the default)": ("small", 0.7, True),
            }
            for name, (student, tau, carry) in variants.items():
                session.job = replace(session.job, student=student, carry_over=carry)
                judges = fair if carry else lessons
                pseudo = [
                    pseudo_labelled(
                        s.example, s.probability if tau else None, tau or 1, carry, 0.75
                    )
                    for s in judges
                ]
                shutil.rmtree(session.checkpoints, ignore_errors=True)
                trained = thorough.train_student(session, pseudo, judges if tau else [])
                scores[name].append(pooled_iou(trained.network, truth))
                print(seed, name, scores[name][-1], file=sys.stderr, flush=True)
        _table(scores)

    def ohio(self) -> None:
        """A U-Net with random weights, scored on tiles with ids under 22,000, which lie apart."""
        ohio = self.data / "train/ohio"
        stems = sorted(path.stem for path in (ohio / "images").iterdir())
        pool = [stem for stem in stems if int(stem) > 24_000]
        truth = self._session(
            [self._some(ohio, [s for s in stems if int(s) < 22_000])], [], 0
        ).examples
        scores = defaultdict(list)
        for seed in self.seeds:
            session = self._session([self._some(ohio, pool)], [], seed, pretrain=True)
            budget = Budget(self.minutes / 4, math.inf, seed)
            pretrained = IndexDecoders(ResNetDecoder("unet", None))
            session.run(
                "pretraining",
                pretrained,
                pretrained.recipe(session.examples, 0, "picture", budget),
                0,
                1,
            )
            order = np.random.default_rng(seed).permutation(len(session.examples)).tolist()
            for count in (10, 30, 100):
                labelled: list[Example] = [session.examples[index] for index in order[:count]]
                for start in ("from scratch", "NDVI and RVI pre-training"):
                    network = ResNetDecoder("unet", None)
                    if start != "from scratch":
                        network.load_state_dict(pretrained.network.state_dict())
                    recipe = segmentation_recipe(
                        network, CropSampler(labelled, "picture"), None, 0, dict, budget
                    )
                    shutil.rmtree(session.checkpoints)
                    session.run(
                        "teacher", network, replace(recipe, backbone_share=1, validations=1), 0, 1
                    )
                    scores[f"{count} tiles, {start}"].append(pooled_iou(network, truth))
            shutil.rmtree(session.checkpoints)
        _table(scores)

    def _command(
        self, name: str, labelled: list[Path], unlabelled: list[int], *options: str
    ) -> None:
        model = self.scratch / "model.onnx"
        command: list[str | Path] = [sys.executable, "-m", "coppice.backend.cli", "train", *options]
        command += ["--images", *(folder / "images" for folder in labelled)]
        command += ["--labels", *(folder / "labels" for folder in labelled)]
        for year in unlabelled:
            command += ["--unlabelled", self.years[year] / "images"]
        command += [
            "--resolution",
            "0.75",
            "--minutes",
            str(self.minutes),
            "--out",
            model,
            "--overwrite",
        ]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=sys.stderr)
        seconds = time.perf_counter() - start
        bench = Bench(self.data / "test", self.scratch, str(model))
        iou = bench.folder("zijinshan/2024", 0.75, without=() if unlabelled else _TEN)
        print(f"| {name} | {seconds:.0f} s | {iou:.3f} |", flush=True)

    def _session(
        self, labelled: list[Path], unlabelled: list[Path], seed: int, pretrain: bool = False
    ) -> TrainingSession[TrainJob]:
        job = TrainJob(
            tuple(Image(str(folder / "images")) for folder in labelled),
            tuple(Labels(str(folder / "labels")) for folder in labelled),
            str(self.scratch / "model.onnx"),
            tuple(Image(str(folder / "images")) for folder in unlabelled),
            resolution=0.75,
            minutes=self.minutes,
            pretrain=pretrain,
            seed=seed,
        )
        with reading():
            # Its clock never runs out, so every variant takes its full number of steps.
            return replace(prepare(job, lambda event: None), started=math.inf)

    def _some(self, folder: Path, stems: list[str]) -> Path:
        subset = Path(tempfile.mkdtemp(dir=self.scratch))
        for part in ("images", "labels"):
            (subset / part).mkdir()
            for path in (folder / part).iterdir():
                if path.stem in stems:
                    shutil.copyfile(path, subset / part / path.name)
        return subset


def _table(scores: dict[str, list[float]]) -> None:
    for name, values in scores.items():
        print(
            f"| {name} | {np.mean(values):.3f} | {min(values):.3f} to {max(values):.3f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", default=["full", "ten", "quick", "parts", "ohio"])
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # that these tiles have no georeference
    with tempfile.TemporaryDirectory() as scratch:
        trials = Trials(options.data, Path(scratch), options.minutes, options.seeds)
        for case in options.cases:
            getattr(trials, case)()


if __name__ == "__main__":
    main()
