/* Opening reports in headless Chromium. Its scripts leave "name: value" lines in the page's place.
 */
#pragma once

#include "tests/trace/outputs.h"

#include <stdlib.h>
#include <unistd.h>

static inline void skip_without_a_packaged_browser(void)
{
    if (getenv("CHROMIUM") || run("grep -qx ID=ubuntu /etc/os-release").status)
        return;
    print_message("Ubuntu has Chromium only as a snap; set CHROMIUM to test the page\n");
    skip();
}

/* Of a file in the scratch folder, once its scripts have run. */
static inline const char *page_in_browser(const char *name, const char *flags)
{
    skip_without_a_packaged_browser();
    struct result result =
        run("${CHROMIUM:-chromium} --headless --disable-gpu --disable-quic --no-first-run"
            " --disable-background-networking --disable-component-update --disable-sync"
            " --disable-dev-shm-usage --user-data-dir=\"$(mktemp -dp \"$SCRATCH\")\" %s %s"
            " --window-size=1200,900 --dump-dom \"file://$SCRATCH/%s\"",
            geteuid() == 0 ? "--no-sandbox" : "", flags, name);
    assert_status(result, 0);
    return result.out;
}

/* Each word is VISIT:WIDTH:REPORT, for a visit of programs/reader.js to $SCRATCH/REPORT.html. */
static inline const char *read_reports(const char *visits)
{
    run_cleanly(
        "{ echo '<meta charset=utf-8>'; for visit in %s; do IFS=: read name width report <<<$visit;"
        "    echo \"<iframe name=$name width=$width height=700 src=$report.html></iframe>\";"
        "  done; echo '<script>'; cat tests/trace/programs/reader.js; echo '</script>';"
        "} >\"$SCRATCH/reader.html\"",
        visits);
    const char *seen = page_in_browser("reader.html", "--allow-file-access-from-files");
    assert_contains(seen, "\nreader: finished\n");
    if (strstr(seen, "\nexception: "))
        fail_msg("%s", seen);
    return seen;
}
