package htmlreport

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/datamirror/datamirror/mirror/records"
	"github.com/datamirror/datamirror/mirror/report"
)

func render(t *testing.T, path, old, current string) string {
	t.Helper()
	var out bytes.Buffer
	days := []report.DayCounts{{Day: "2026-05-28", Counts: records.Counts{Added: 1, Changed: 3}}, {Day: "2026-05-29"}}
	pairs := []records.Pair{{Path: path, Old: records.OpenBytes([]byte(old)), New: records.OpenBytes([]byte(current))}}
	if _, err := report.RenderDiff(t.Context(), New(&out, "A → B", days), pairs, func(string) records.Settings { return records.Settings{} }); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestRowsAreCappedAndThePageSaysSo(t *testing.T) {
	var table strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&table, "%d,x\n", i)
	}
	page := render(t, "t.csv", "id,v\n", "id,v\n"+table.String())
	for _, want := range []string{"<b>50,000</b> added", "shows 1,000 records and leaves out 49,000", `class="change" style="height:75%"`} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	if rows := strings.Count(page, `<tr class="add">`); rows != maxRowsPerKind {
		t.Errorf("got %d rows", rows)
	}
}

// userOfThePage types into the filter box, and writes down the rows that stay visible.
const userOfThePage = `<meta charset="utf-8"><pre></pre><iframe src="/page" onload="
const page = this.contentDocument, box = page.getElementById('filter');
box.value = 'ﾄﾖﾀ';
box.dispatchEvent(new Event('input'));
const visible = [...page.querySelectorAll('tbody tr')].filter(row => getComputedStyle(row).display != 'none');
document.querySelector('pre').textContent = page.images.length + ' images; ' + visible.map(row => row.textContent).join('|');
"></iframe>`

func TestInChromium(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed")
	}
	page := render(t, "<img src=p>.csv", "id,<img src=h>\n1,a\n2,b\n", "id,<img src=h>\n1,トヨタ<img src=c>\n2,ソニー\n")
	var strayRequests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, userOfThePage)
		case "/page":
			fmt.Fprint(w, page)
		case "/favicon.ico":
		default:
			strayRequests.Add(1)
		}
	}))
	defer server.Close()
	args := strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --dump-dom")
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, chromium, append(args, "--user-data-dir="+t.TempDir(), server.URL)...).Output()
	const want = "<pre>0 images; 1a トヨタ&lt;img src=c&gt;</pre>"
	if err != nil || !bytes.Contains(dom, []byte(want)) || strayRequests.Load() > 0 {
		t.Errorf("got %v, %d stray requests and\n%s", err, strayRequests.Load(), dom)
	}
}
