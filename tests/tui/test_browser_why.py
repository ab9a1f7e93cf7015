"""The browser's screen of findings, driven in tmux."""

from support import REPOSITORY
from support.recorder import require_recorder


def test_enter_leads_from_a_finding_to_its_instruction(tmux, workspace):
    require_recorder()
    bank = workspace.compile(REPOSITORY / "examples/bank.c", flags=["-pthread"])
    workspace.hotloop("why", "--", bank.path)
    tmux.start()
    tmux.wait("6 Why")
    tmux.after("6", "Contention: 4 threads", cursor="serve +bank.c")
    tmux.press("/")
    tmux.type("usleep")
    tmux.after("Enter", cursor=r"usleep\(10000\)")
    tmux.after("Enter", cursor="usleep@plt")
    tmux.after("Left", "Contention: 4 threads", cursor=r"usleep\(10000\)")
    tmux.resize(50, 30)
    tmux.wait(r"Contention: [^\n]*\n +\w")
