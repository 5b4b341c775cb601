"""Model files."""

import pytest

from stationsim import InputError
from stationsim.engine.loading import by_density
from stationsim.inputs.model import read_model
from tests.scenes import Scene, assert_everybody_left, crowd, room_with_neck


@pytest.mark.parametrize("name", ["commuter", "table", "game", "helbing2000"])
def test_each_shipped_model_empties_a_room(name):
    assert_everybody_left(Scene(room_with_neck(1.6), crowd(zone="room", count=40)).run_watched(model=name)[0], 40)


@pytest.mark.parametrize(
    ("density", "speed", "repulsion", "ticks"), [(0.9, 1, 1, 5), (1.6, 0.9, 1.2, 8), (3.1, 0.7, 1.5, 13)]
)
def test_the_published_table_holds_from_row_to_row(density, speed, repulsion, ticks):
    row = by_density(read_model("table"))[round(density * 50)]
    assert (row["speed"], row["repulsion"], row["ticks"]) == pytest.approx((speed, repulsion, ticks))


def test_a_users_file_changes_only_what_it_names(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('based_on = "game"\n[force]\nkeep_side = -0.2\n')
    mine, game = read_model(path), read_model("game")
    assert mine.force == game.force.model_copy(update={"keep_side": -0.2})
    assert mine.people == game.people


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[force]\ntime_gap = 1", ["time_gap", "time_gap_s"]),
        ("[force]\nstep_s = 0", ["force.step_s"]),
        ("[force]\nstiffness_per_s2 = 1500", ["step_s must be at most"]),
        ("[density]\nspeed = [[2, 1], [1, 1]]", ["density.speed", "rising"]),
        ('based_on = "comuter"', ["comuter", "commuter"]),
        ("force = 3", ["force", "table"]),
        ("format = 2", ["newer"]),
    ],
)
def test_a_bad_model_is_refused_with_its_place(tmp_path, text, words):
    path = tmp_path / "mine.toml"
    path.write_text(text)
    with pytest.raises(InputError) as refusal:
        read_model(path)
    assert all(word in str(refusal.value) for word in ["mine.toml", *words])
