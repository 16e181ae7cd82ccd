"""The train and train-clearing jobs, for an entry of the catalogue."""

from ..training.clearing.job import run_train_clearing
from ..training.job import run_train

__all__ = ["run_train", "run_train_clearing"]
