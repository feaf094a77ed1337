/* pgsim report's page, as headless Chromium lays it out. */
#include "sim/base.h"
#include "tests/support/command.h"
#include "tests/support/unit.h"

#include <unistd.h>

#define MARKUP "</title></svg><img src=absent.png><i>"

static const char scenario[] = "name: &text " MARKUP "\n"
                               "description: *text\n"
                               "database: {scale: 1}\n"
                               "run: {duration: 200ms, progress: 20ms}\n"
                               "workload: [{name: *text, scripts: [{builtin: select-only}]}]\n"
                               "sweep:\n"
                               "  workload." MARKUP ".clients: [1, 4, 16]\n"
                               "  build: {plain: {}, *text : {shared_buffers: 1MB}}\n";

/* The page allows no script, so another holds it in a frame and writes down what it finds. */
static const char inspector[] =
    "<iframe src=report.html style='width: %dpx; height: 900px'></iframe><script>\n"
    "onload = () => {\n"
    "  const page = frames[0].document, root = page.documentElement;\n"
    "  const all = selector => [...page.querySelectorAll(selector)];\n"
    "  const box = element => element.getBoundingClientRect();\n"
    "  const clipped = text => {\n"
    "    const inner = box(text), outer = box(text.closest('svg'));\n"
    "    return inner.left < outer.left || inner.right > outer.right ||\n"
    "           inner.top < outer.top || inner.bottom > outer.bottom;\n"
    "  };\n"
    "  document.body.textContent = JSON.stringify({\n"
    "    headings: all('h2').map(heading => heading.textContent).join('|'),\n"
    "    title_is_text: all('h1')[0].textContent == '" MARKUP "',\n"
    "    injected: all('img, i, script').length,\n"
    "    loaded: frames[0].performance.getEntriesByType('resource').length,\n"
    "    plots: all('figure svg').filter(svg => box(svg).height > 50).length,\n"
    "    clipped_labels: all('svg text').filter(clipped).length,\n"
    "    rows: all('tr').length,\n"
    "    overflow: root.scrollWidth - root.clientWidth});\n"
    "};</script>\n";

static const char *inspect(Sandbox *box, int width)
{
    g_autofree char *page = g_strdup_printf(inspector, width);

    sandbox_write(box, "inspector.html", page);
    Result result = sandbox_shell(
        box,
        "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync "
        "--disable-background-networking --disable-component-update %s "
        "--host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=$PWD/profile "
        "--allow-file-access-from-files --dump-dom file://$PWD/inspector.html | "
        "grep -o '{\"headings.*}'",
        geteuid() == 0 ? "--no-sandbox" : "");
    if (result.status != 0)
        fail_msg("Chromium gave no findings: %s", result.err);
    return result.out;
}

TEST(a_page_is_whole_self_contained_and_fits_wide_and_narrow_windows)
{
    static const struct {
        const char *runs;
        int width, plots;
    } cases[] = {{"latest", 1200, 3}, {"latest", 380, 3}, {":6", 1200, 2}};
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "s.yaml", scenario);
    sandbox_output(box, "run s.yaml");
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        sandbox_output(box, "report %s --output report.html", cases[i].runs);
        const char *found = inspect(box, cases[i].width);

        assert_contains(found, "Results|Waits|");
        assert_contains(found, "|Set-up|What is not modelled|To repeat it");
        assert_contains(found, "\"title_is_text\":true,\"injected\":0,\"loaded\":0,");
        assert_int_equal(json_number_at(box, found, "plots"), cases[i].plots);
        assert_int_equal(json_number_at(box, found, "clipped_labels"), 0);
        assert_int_equal(json_number_at(box, found, "overflow"), 0);
        assert_true(json_number_at(box, found, "rows") > 6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_page_is_whole_self_contained_and_fits_wide_and_narrow_windows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
