"""The report, as a real browser lays it out."""

import html
import json
import os
import re
import subprocess

from support import needs, tool

from llfp.triage import Cause, Fix, Remark, Report, Speed, Status
from llfp.triage.report.html import render_html

MARKUP = "</div><img src=x><script>document.title='changed'</script>"
SOURCE = "".join(f"int line{number};\n" for number in range(1, 200)) + f"x != x; // {MARKUP}\n"
REPORT = Report(
    status=Status.FIXED,
    causes=[Cause("<b>.c", "f<int>", 200, ("nnan",), ("nnan",), source=MARKUP, effect=MARKUP, value="NaN is tested")],
    verified=True,
    fix=Fix(f"+{MARKUP}\n", (MARKUP,), {}, (), complete=True),
    failure=MARKUP,
    lucky=[Remark("<b>.c", "g", 3, ("ninf",), "", "1 / 0 gives +inf")],
    speeds=[Speed("strict", True, 4.0, 4.0), Speed("fast-math", False, None, None), Speed("fix", True, 1.0, 1.0)],
    recommended="fix",
)
# The report may run no script, so a page around it does the clicking and measuring.
INSPECTOR = """<iframe src="report.html" style="width: 420px; height: 600px"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, all = selector => [...page.querySelectorAll(selector)];
  const wasOpen = page.querySelector("details").open;
  page.querySelector("article a").click();
  setTimeout(() => {
    const line = page.querySelector(":target");
    document.querySelector("pre").textContent = JSON.stringify({
      title: page.title, intruders: all("img, script, b").length,
      fetched: frames[0].performance.getEntriesByType("resource").length,
      bars: all("rect").map(bar => bar.getBoundingClientRect().width),
      opened: !wasOpen && page.querySelector("details").open,
      line: line.textContent, note: line.nextSibling.textContent,
      overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth});
  }, 200);
}</script>"""


@needs("chromium")
def test_report_in_a_browser(tmp_path):
    (tmp_path / "report.html").write_text(render_html(REPORT, {"<b>.c": SOURCE}, "demo"))
    (tmp_path / "inspector.html").write_text(INSPECTOR)
    options = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
        *("--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"),
        *("--allow-file-access-from-files", "--virtual-time-budget=2000", "--dump-dom"),
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ]
    command = [tool("chromium"), *options, (tmp_path / "inspector.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    seen = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom)[1]))
    strict, unfinished, fix = seen.pop("bars")
    assert (round(strict / fix), unfinished) == (4, 0)
    assert seen == {
        "title": "Fast-math triage of demo",
        "intruders": 0,
        "fetched": 0,
        "opened": True,
        "line": f"200x != x; // {MARKUP}",
        "note": f"nnan {MARKUP}",
        "overflows": False,
    }
