import pytest
from click.testing import CliRunner

from foretype_cli.main import main


@pytest.mark.parametrize("group", [[], ["block"], ["rules"]])
def test_no_summary_of_a_command_is_cut_short(group):
    output = CliRunner().invoke(main, [*group, "--help"], terminal_width=78).output
    summaries = output.partition("Commands:\n")[2].splitlines()
    assert summaries
    assert [line for line in summaries if line.endswith("...")] == []
