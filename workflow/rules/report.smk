# Figures, the comparison with the papers, and the report of all that the data supports.
import json
import re

from timbrel.report.sections import FIGURES, SECTIONS
from timbrel.sources import PACKAGE


checkpoint support:
    input:
        notes=NOTES,
        solos=get_review_path("solos"),
        ensembles=get_review_path("ensembles"),
    output:
        f"{RESULTS}/left_out.json",
    log:
        log("support"),
    params:
        function=JobFunction("report.page:find_unsupported_sections"),
    script:
        CALL


def list_supported_sections():
    left_out = json.loads(Path(checkpoints.support.get().output[0]).read_bytes())
    return [section for title, section in SECTIONS.items() if title not in left_out]


def list_supported_tables(wildcards):
    names = (name for section in list_supported_sections() for name in section.tables)
    return [get_table_path(name) for name in dict.fromkeys(names)]


def list_supported_figures(wildcards):
    figures = (figure for section in list_supported_sections() for figure in section.figures)
    return [f"{RESULTS}/figures/{figure.name}.png" for figure in figures]


def list_supported_sounds(wildcards):
    sections = list_supported_sections()
    return [f"{RESULTS}/sounds/{section.sounds}" for section in sections if section.sounds]


def list_supported_files(wildcards):
    """The default target lists these, so that a deleted one is rebuilt."""
    png_paths = list_supported_figures(wildcards)
    pdf_paths = [path.removesuffix("png") + "pdf" for path in png_paths]
    return [*list_supported_tables(wildcards), get_table_path("published"), *png_paths, *pdf_paths]


rule draw:
    input:
        tables=lambda w: [get_table_path(name) for name in FIGURES[w.name].table_names],
    output:
        png=RESULTS + "/figures/{name}.png",
        pdf=RESULTS + "/figures/{name}.pdf",
    log:
        log("draw/{name}"),
    wildcard_constraints:
        name="|".join(map(re.escape, FIGURES)),
    params:
        function=lambda w: JobFunction(
            "report.rendering:render_figure", (FIGURES[w.name].reference,)
        ),
        plot_function=lambda w: FIGURES[w.name].reference,
    script:
        CALL


rule published:
    input:
        mappings=sorted(Path(PACKAGE, "report", "published").glob("*.csv")),
        tables=list_supported_tables,
    output:
        get_table_path("published"),
    log:
        log("published"),
    params:
        function=JobFunction("report.comparison:compare_published"),
        same_databases=[entry.name for entry in settings.databases if entry.same_as_published],
        other_databases=[entry.name for entry in settings.databases if not entry.same_as_published],
    script:
        CALL


rule export:
    input:
        tables=lambda w: [*list_supported_tables(w), get_table_path("published")],
    output:
        latex=directory(f"{RESULTS}/tables/latex"),
        markdown=directory(f"{RESULTS}/tables/markdown"),
    log:
        log("export"),
    params:
        function=JobFunction("report.export:export_tables"),
    script:
        CALL


rule report:
    input:
        tables=lambda w: [*list_supported_tables(w), get_table_path("published")],
        figures=list_supported_figures,
        sounds=list_supported_sounds,
        left_out=rules.support.output[0],
        notes=list_index_paths("notes"),
        solos=list_index_paths("solos"),
        ensembles=list_index_paths("ensembles"),
    output:
        f"{RESULTS}/report.html",
    log:
        log("report"),
    params:
        function=JobFunction("report.page:build_report"),
        config=settings.model_dump(mode="json"),
    script:
        CALL
