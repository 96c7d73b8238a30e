import json
import shlex

import pytest
from click.testing import CliRunner

from eigenlink.cli import main

RATINGS = "user,item,rating,note\na,x,9,\na,y,\x1b[2J,\nb,x,2,\n"


@pytest.fixture
def command(redis_url, api, tmp_path):
    """Runs `eigenlink` in this process, on a site of the shared Redis."""

    def run(*arguments, site=api.name):
        env = {"REDIS_URL": redis_url, "EIGENLINK_CACHE_DIR": str(tmp_path / "cache")}
        return CliRunner().invoke(main, [*map(str, arguments), "--site", site], env=env, color=True)

    return run


def test_a_dry_run_reports_and_stores_nothing(command, api, write):
    result = command("import", write(RATINGS), "--dry-run", "--rating-scale", 0, 10)
    assert result.exit_code == 0
    for words in ("read 2 events, skipped 1", "is not a number", "(line 3)", "not used: note"):
        assert words in result.output
    assert "\x1b[2J" not in result.output
    assert (api.status()["events"], api.get("/v1/settings")["rating_scale"]) == (0, [1, 5])


def test_the_report_as_json(command, api, write):
    result = command("import", write(RATINGS), "--json", "--no-refit", "--rating-scale", 0, 10)
    report = json.loads(result.stdout)
    assert report["files"][0]["skipped"][0]["lines"] == [3]
    assert report["stored"]["new_events"] == api.status()["events"] == 2


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (RATINGS, [], "--rating-scale 2 9"),
        (RATINGS, ["--dry-run"], "--rating-scale 2 9"),
        (RATINGS, ["--rating-scale", 10, 0], "from low to high"),
        (RATINGS, ["--column", "user"], "FIELD=NAME"),
        (RATINGS, ["--column", "usr=note"], "the fields are user, item"),
        (RATINGS, ["--event-weight", "buy"], "TYPE=WEIGHT"),
        (RATINGS, ["--encoding", "klingon"], "is not known"),
        (RATINGS, ["--base-url", "example.org"], "such as https://example.org"),
        ("", [], "no row that can be used"),
    ],
)
def test_a_refusal_names_its_cause(text, options, cause, command, api, write):
    result = command("import", write(text), *options)
    assert result.exit_code > 0
    assert cause in result.stderr
    assert api.status()["events"] == 0


def test_export_prints_the_command_that_reads_a_table_back(command, api, new_site, tmp_path):
    api.configure(rating_scale=[0, 10], event_weights={"buy": 5})
    api.record([{"user": "a", "item": "x", "rating": 9}, {"user": "a", "item": "y", "type": "buy"}])
    advice = command("export", tmp_path / "my site.csv").stdout.splitlines()[-1]
    other = new_site()
    assert command(*shlex.split(advice)[1:], "--no-refit", site=other.name).exit_code == 0
    assert other.events_of("a") == api.events_of("a")
    assert "No such file" in command("export", tmp_path / "nowhere" / "a.csv").stderr


def test_attributes_and_a_type_are_named_by_options(command, api, write):
    files = write("sku,colour,margin\nx,red,2\n", "items.csv"), write("user,item\na,x\n")
    options = "--attribute", "colour", "--attribute", "_margin=margin", "--type", "purchase"
    assert command("import", *files, *options, "--no-refit").exit_code == 0
    (item,) = api.get("/v1/items")["items"]
    assert item["attributes"] == {"colour": "red", "_margin": 2}
    assert [event["type"] for event in api.events_of("a")] == ["purchase"]
