"""Every fault of the gate gets its turn."""

from rotation import rotate, version_of

NAMES = [f"fault-{number}" for number in range(280)]


def chosen(seed, names=NAMES):
    return {case.values[0] for case in rotate(names, 33, seed) if not case.marks}


def test_a_commit_always_chooses_the_same_and_leaves_the_rest_to_the_night():
    assert len(chosen("a")) == 33 and chosen("a") == chosen("a", NAMES[::-1]) != chosen("b")
    assert [case.values[0] for case in rotate(NAMES, 33, "a")] == NAMES


def test_all_get_their_turn():
    assert set().union(*map(chosen, range(100))) == set(NAMES)


def test_without_git_the_sources_choose(tmp_path):
    source = tmp_path / "harness/src/lib.rs"
    source.parent.mkdir(parents=True)
    source.write_text("one")
    before = version_of(tmp_path)
    assert version_of(tmp_path) == before
    source.write_text("another")
    assert version_of(tmp_path) != before
