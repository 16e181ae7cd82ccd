# Every target does its own set-up under .env/. Only git, make and Python are needed.

PYTHON ?= python3
DATA ?= ../shared/data
DIST ?= dist
# The Python of a QGIS that is already installed, for `make test-system-qgis`.
QGIS_PYTHON ?= /usr/bin/python3
# How many checks `make test` runs at once.
JOBS ?= 2

ENV := $(CURDIR)/.env
UV := .env/tools/bin/uv
CONDA := .env/tools/bin/python tools/conda_env.py
IN_QGIS := bash tools/within.sh .env/qgis
IN_TRAINING := bash tools/within.sh .env/torch
PINS := plugin/runtime/pins

# The package is imported as `coppice`, whatever this folder is called.
export PYTHONPATH := $(ENV)/path
export UV_SYSTEM_CERTS := true
# Or each of the tests' many processes would compile its libraries again.
unexport PYTHONDONTWRITEBYTECODE
WITH_BACKEND := COPPICE_PYTHON="$(ENV)/mapping/bin/python"
# The tests of training switch to this one, so the others prove that mapping needs no torch.
WITH_BACKENDS := $(WITH_BACKEND) COPPICE_TRAINING_PYTHON="$(ENV)/torch/bin/python"

.PHONY: run test lint format types strings test-strings test-backend test-training test-plugin test-packaging \
	test-system-qgis test-threads zip offline-pack pins models benchmark benchmark-satellite

run: .env/qgis/.ready .env/mapping/.ready
	$(WITH_BACKEND) $(IN_QGIS) python tools/run.py

# Longest first, with a core each. A failure stops no other check, and each prints as it ends.
test:
	OMP_NUM_THREADS=1 $(MAKE) --jobs=$(JOBS) --keep-going --no-print-directory \
		$(if $(filter output-sync,$(.FEATURES)),--output-sync=target) SIDE_BY_SIDE=yes \
		lint test-strings test-training test-backend test-plugin test-packaging types \
		|| { echo 'The checks that failed are marked *** above.'; exit 1; }

# The conda environments share one cache, so they take turns, while the backend's tests run.
ifdef SIDE_BY_SIDE
.env/qgis/.created: | .env/torch/.created
.env/sam2/.ready: | .env/qgis/.created
test-plugin test-packaging types: | .env/sam2/.ready  # or they would start before the longest
endif

lint: .env/tools/.ready
	.env/tools/bin/ruff check .
	.env/tools/bin/ruff format --check .

format: .env/tools/.ready
	.env/tools/bin/ruff check --fix-only .
	.env/tools/bin/ruff format .

strings: .env/tools/.ready
	.env/tools/bin/python -m coppice.tools.strings $(ARGS)

test-strings: .env/tools/.ready
	.env/tools/bin/python -m coppice.tools.strings --check

# In the training environment, which has every library that the source imports.
types: .env/torch/.ready
	cd .env/path && PYTHONPATH= ../torch/bin/python -m mypy --config-file coppice/pyproject.toml \
		--cache-dir ../mypy -p coppice.backend -p coppice.plugin -p coppice.tools

test-backend: .env/mapping/.ready
	.env/mapping/bin/python -m pytest tests/backend $(ARGS)

test-training: .env/torch/.ready .env/sam2/.ready
	$(IN_TRAINING) python -m pytest tests/training $(ARGS)

test-plugin: .env/qgis/.ready .env/mapping/.ready .env/torch/.ready
	$(WITH_BACKENDS) QT_QPA_PLATFORM=offscreen $(IN_QGIS) python -m pytest tests/plugin $(ARGS)

test-packaging: .env/qgis/.ready .env/mapping/.ready .env/tools/.ready
	.env/mapping/bin/python -m pytest tests/packaging $(ARGS)

test-system-qgis: .env/system-qgis/.ready .env/mapping/.ready .env/torch/.ready
	$(WITH_BACKENDS) QT_QPA_PLATFORM=offscreen .env/system-qgis/bin/python -m pytest tests/plugin $(ARGS)

test-threads: .env/qgis/.ready .env/mapping/.ready .env/torch/.ready
	$(WITH_BACKENDS) QT_QPA_PLATFORM=offscreen $(IN_QGIS) gdb -q -batch -x tools/watch_threads.gdb \
		--args python -m pytest tests/plugin $(ARGS)

zip:
	$(PYTHON) tools/plugin_zip.py "$(DIST)"

offline-pack: .env/tools/.ready
	.env/tools/bin/python tools/offline_pack.py "$(DIST)" $(ARGS)

pins: .env/tools/.ready
	.env/tools/bin/python tools/pin.py $(ARGS)

models: .env/torch/.ready .env/mapping/.ready
	$(IN_TRAINING) python -m coppice.backend.lab.recipes \
		--data "$(DATA)/train" --out resources --work .env/training
	.env/mapping/bin/python benchmarks/accuracy.py "$(DATA)/test" --write-cards

# The peer's network, trained for a minute so that its maps have real outlines.
.env/unet.onnx: | .env/torch/.ready
	$(IN_TRAINING) python -m coppice.backend.cli train --out $@ --resolution 0.75 --minutes 1 \
		--images "$(DATA)/test/zijinshan/2022/images" --labels "$(DATA)/test/zijinshan/2022/labels" \
		--teacher unet --student unet --lambda 0

benchmark-satellite: .env/mapping/.ready .env/nrt/.ready
	.env/mapping/bin/python benchmarks/satellite.py "$(DATA)" $(ARGS)

benchmark: .env/mapping/.ready .env/nrt/.ready .env/unet.onnx
	.env/mapping/bin/python benchmarks/satellite.py "$(DATA)" --side 10980
	.env/mapping/bin/python benchmarks/accuracy.py "$(DATA)/test" --only aerial
	.env/mapping/bin/python benchmarks/speed.py "$(DATA)" --unet .env/unet.onnx $(ARGS)

.env/tools/.ready: $(PINS)/uv.txt tools/requirements/tools.txt
	mkdir -p .env/path && ln -sfn ../.. .env/path/coppice
	$(PYTHON) -m venv .env/tools
	.env/tools/bin/python -m pip install --quiet -r $(PINS)/uv.txt
	$(UV) pip install --quiet --python .env/tools -r tools/requirements/tools.txt
	touch $@

.env/mapping/.ready: $(PINS)/mapping.txt tools/requirements/tests.txt | .env/tools/.ready
	$(UV) venv --quiet --clear --no-project --python '>=3.11,<3.15' .env/mapping
	$(UV) pip install --quiet --python .env/mapping --no-deps -r $(PINS)/mapping.txt
	$(UV) pip install --quiet --python .env/mapping -r tools/requirements/tests.txt
	touch $@

.env/nrt/.ready: tools/requirements/nrt.txt | .env/tools/.ready
	$(UV) venv --quiet --clear --no-project --python '>=3.11,<3.15' .env/nrt
	$(UV) pip install --quiet --python .env/nrt -r tools/requirements/nrt.txt
	touch $@

# poppler has pdftotext, with which the tests read the reports.
.env/qgis/.created: | .env/tools/.ready
	$(CONDA) .env/qgis python=3.12 qgis=3.44 poppler pip
	touch $@

.env/qgis/.ready: .env/qgis/.created tools/requirements/qgis.txt
	$(UV) pip install --quiet --python .env/qgis -r tools/requirements/qgis.txt
	touch $@

.env/system-qgis/.ready: tools/requirements/qgis.txt | .env/tools/.ready
	$(UV) venv --quiet --clear --no-project --system-site-packages --python $(QGIS_PYTHON) .env/system-qgis
	$(UV) pip install --quiet --python .env/system-qgis -r tools/requirements/qgis.txt
	touch $@

# conda-forge's torch, because the one on the package index brings gigabytes of CUDA on Linux.
.env/torch/.created: | .env/tools/.ready
	$(CONDA) .env/torch python=3.12 'torchvision ==0.28.0 cpu*' 'pytorch * cpu*'
	touch $@

# Meta's sam2, which one test compares with. It has its own folder, as it would bring another
# torch. Where there is no such build, that test skips, but in CI the run fails.
.env/sam2/.ready: | .env/torch/.ready
	$(CONDA) .env/sam2 --no-deps 'sam-2 ==1.0.0.20241215 cpu*' || test "$(CI)" != true
	$(UV) pip install --quiet --python .env/torch --target .env/sam2/lib/needs/site-packages \
		hydra-core==1.3.2 iopath==0.1.10
	touch $@

.env/torch/.ready: .env/torch/.created pyproject.toml tools/requirements/training.txt tools/requirements/extras.txt
	$(UV) pip install --quiet --python .env/torch -r pyproject.toml --extra train \
		-r tools/requirements/training.txt
	$(UV) pip install --quiet --python .env/torch --no-deps -r tools/requirements/extras.txt
	touch $@
