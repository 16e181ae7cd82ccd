"""Every Processing parameter and output of 0.2.0 is still there, so saved models still run."""

import json
from pathlib import Path

import pytest

FIXTURE = Path(__file__).parents[1] / "fixtures/format-1/algorithms.json"
RELEASED = json.loads(FIXTURE.read_text("utf-8"))
# What only some types of parameter have.
DETAILS = (
    *("dataType", "dataTypes", "layerType", "options", "allowMultiple", "usesStaticStrings"),
    *("behavior", "extension", "fileFilter", "multiLine", "headers", "parentLayerParameterName"),
)


def plain(value):
    """Without Qt's enums and its null."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, (str, bool, float)):
        return value
    return None if value is None or str(value) == "NULL" else int(value)


def describe(parameter):
    details = {name: getattr(parameter, name)() for name in DETAILS if hasattr(parameter, name)}
    facts = {
        "type": parameter.type(),
        "default": parameter.defaultValue(),
        "optional": bool(parameter.flags() & parameter.Flag.FlagOptional),
        "advanced": bool(parameter.flags() & parameter.Flag.FlagAdvanced),
        **details,
    }
    return {name: plain(value) for name, value in facts.items()}


@pytest.mark.parametrize("name", RELEASED)
def test_each_algorithm_keeps_its_parameters_and_outputs(name, plugin):
    algorithm, released = plugin.provider.algorithm(name), RELEASED[name]
    found = {each.name(): describe(each) for each in algorithm.parameterDefinitions()}
    assert {key: found.get(key) for key in released["parameters"]} == released["parameters"]
    assert [key for key in found if key in released["parameters"]] == list(released["parameters"])
    outputs = {output.name(): output.type() for output in algorithm.outputDefinitions()}
    assert released["outputs"].items() <= outputs.items()
