#include "output/scaling/charts.h"
#include "output/scaling/plot.h"
#include "output/scaling/scaling.h"
#include "output/scaling/tables.h"
#include "output/scaling/words.h"

/* The colours follow Okabe and Ito's palette for colour-blind readers. */
static const char style[] =
    ":root{color-scheme:light dark;--paper:#fff;--panel:#f4f5f7;--line:#d8dce2;--ink:#1b1f24;"
    "--faint:#5f6874;--blue:#0060a8}\n"
    "@media(prefers-color-scheme:dark){:root{--paper:#16191e;--panel:#1f232a;--line:#353b45;"
    "--ink:#e6e9ee;--faint:#9aa4b2;--blue:#3a86c8}}\n"
    "body{max-width:1180px;margin:auto;padding:12px 20px 32px;background:var(--panel);"
    "color:var(--ink);font:14px/1.5 system-ui,'Segoe UI','Liberation Sans',sans-serif;"
    "font-variant-numeric:tabular-nums;overflow-wrap:anywhere}\n"
    "h1{font-size:20px}h2{margin:0 0 6px;font-size:14px}p{margin:6px 0}\n"
    ".warning{padding-left:10px;border-left:3px solid #d55e00}\n"
    "main{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(440px,100%),1fr));"
    "gap:14px;margin-top:14px}section{align-self:start}.wide{grid-column:1/-1}\n"
    "header,figure,section{margin:0;padding:12px 16px;border:1px solid var(--line);"
    "border-radius:8px;background:var(--paper)}section{overflow-x:auto}\n"
    "table{width:100%;border-collapse:collapse}th{color:var(--faint);font-weight:600;"
    "border-bottom:1px solid var(--line)}th,td{padding:2px 6px;text-align:right;"
    "white-space:nowrap}.text{text-align:left;white-space:pre-wrap}"
    ".text+.text{overflow-wrap:normal}\n"
    "svg{display:block;width:100%}text{fill:var(--faint);font-size:12px}"
    ".rule{stroke:var(--line);stroke-width:.6}\n"
    "polyline{fill:none;stroke:var(--c);stroke-width:2.2}circle,rect,polygon{fill:var(--c)}"
    "polyline.thin{stroke-width:1.3}circle.thin{r:3px}.band{opacity:.18}\n"
    ".ideal{--c:var(--faint);stroke-width:1.3;stroke-dasharray:5 4}.rest{--c:#949daa}\n"
    ".c0{--c:var(--blue)}.c1{--c:#d55e00}.c2{--c:#009e73}.c3{--c:#cc79a7}.c4{--c:#e69f00}"
    ".c5{--c:#56b4e9}.c6{--c:#7b52c4}\n"
    "figcaption{display:flex;flex-wrap:wrap;gap:0 16px;font-size:12px}"
    "i{display:inline-block;width:16px;margin-right:6px;border-top:3px solid var(--c);"
    "vertical-align:middle}i.ideal{border-top:2px dashed var(--c)}"
    "i.box{width:11px;border-top-width:11px}\n";

static void put_element(const char *name, const char *attributes, const char *text,
                        struct buffer *out)
{
    buffer_format(out, "<%s%s>", name, attributes);
    put_html(text, out);
    buffer_format(out, "</%s>\n", name);
}

static void put_table(study_table *table, const struct study *study, struct arena *arena,
                      struct buffer *out)
{
    struct grid grid;
    if (!table(&grid, study, arena))
        return;
    buffer_format(out, "<section%s><table>\n", grid.text_columns > 1 ? " class=\"wide\"" : "");
    for (size_t i = 0; i < grid.cells.count; i++) {
        const size_t column = i % grid.columns;
        buffer_format(out, "%s", column ? "" : "<tr>");
        put_element(i < grid.columns ? "th" : "td",
                    column < grid.text_columns ? " class=\"text\"" : "",
                    *(const char **)array_at(&grid.cells, i), out);
    }
    buffer_format(out, "</table></section>\n");
    grid_free(&grid);
}

void scaling_as_page(const struct study *study, struct buffer *out)
{
    struct arena arena = {0};
    const struct study_words words = study_words(study, &arena);
    buffer_format(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                       "<meta name=\"viewport\" content=\"width=device-width\">\n");
    put_element("title", "", words.title, out);
    buffer_format(out, "<style>\n%s</style>\n", style);
    put_element("h1", "", words.title, out);
    buffer_format(out, "<header>\n");
    LIST_EACH (text, words.warnings)
        put_element("p", " class=\"warning\"", *text, out);
    LIST_EACH (text, words.answer)
        put_element("p", "", *text, out);
    LIST_EACH (text, words.forecast)
        put_element("p", "", *text, out);
    buffer_format(out, "</header>\n<main>\n");
    put_charts(study, &arena, out);
    for (study_table *const *table = study_tables; *table; table++)
        put_table(*table, study, &arena, out);
    buffer_format(out, "</main>\n</html>\n");
    arena_free(&arena);
}
