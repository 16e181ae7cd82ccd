"""Runs any job, for the worker and the command line alike."""

from __future__ import annotations

import sys
import traceback

import cv2

from .errors import CancelledError, CoppiceError
from .events import Cancelled, Done, Emit, Failed
from .imagery.datasets import reading
from .inspection import run_inspect
from .jobs import InspectJob, Job
from .mapping import run_map
from .messages import Message, redact


def run(job: Job, emit: Emit) -> Done | Failed | Cancelled:
    """`emit` stops the job by raising CancelledError."""
    cv2.setNumThreads(0)  # tiles already have a thread each
    try:
        with reading():
            return Done(
                run_inspect(job, emit) if isinstance(job, InspectJob) else run_map(job, emit)
            )
    except CancelledError:
        return Cancelled()
    except CoppiceError as error:
        return Failed(error.message)
    except MemoryError:
        return Failed(Message("out_of_memory"))
    except Exception as error:
        print(redact(traceback.format_exc()), file=sys.stderr)
        return Failed(Message("unexpected", {"detail": repr(error)}))
