import pytest

from stationsim.inputs.errors import InputError, did_you_mean
from stationsim.inputs.features import KINDS
from stationsim.inputs.records import Record, checked
from stationsim.inputs.scenario import ScenarioFile


class Row(Record):
    density: float


class Table(Record):
    rows: tuple[Row, ...]


class Parameters(Record):
    table: Table


def test_a_misspelt_key_deep_in_a_file_is_placed_and_corrected():
    with pytest.raises(InputError) as refusal:
        checked(Parameters, {"table": {"rows": [{"density": 1}, {"densty": 2}]}}, "m.toml")
    assert str(refusal.value) == 'm.toml: [[table.rows]] 2: unknown key "densty". Did you mean "density"?'


def test_a_key_that_is_not_valid_text_is_refused_like_any_other():
    with pytest.raises(InputError, match='Did you mean "density"'):
        checked(Row, {"densit\udcff": 1}, "m.toml")


def test_without_a_near_choice_a_few_are_listed():
    assert did_you_mean("x", ["near", "far"]) == ' The choices are "near", "far".'
    assert did_you_mean("x", map(str, range(20))).endswith('"7" and 12 more.')
    assert did_you_mean("x", []) == ""


@pytest.mark.parametrize("record", [*KINDS.values(), ScenarioFile])
def test_a_records_json_schema_holds_the_keys_of_the_file(record):
    assert list(record.model_json_schema()["properties"]) == record.file_keys()
