"""Evolve short, readable association measures from labelled n-grams.

The imports are lazy, so that the command line starts without NumPy and pandas.
"""

lazy from gpmeasures.annotation.agreement import agreement as agreement
lazy from gpmeasures.annotation.sampling import sample as sample
lazy from gpmeasures.annotation.sampling import write_sheets as write_sheets
lazy from gpmeasures.compounds.table_builder import find_compounds as find_compounds
lazy from gpmeasures.compounds.table_builder import translation_table as translation_table
lazy from gpmeasures.compounds.translator import Translator as Translator
lazy from gpmeasures.corpus.marking import mark as mark
lazy from gpmeasures.errors import GpmeasuresError as GpmeasuresError
lazy from gpmeasures.errors import GpmeasuresWarning as GpmeasuresWarning
lazy from gpmeasures.estimator import EvolvedMeasure as EvolvedMeasure
lazy from gpmeasures.evaluation.compare import compare as compare
lazy from gpmeasures.evaluation.inspection import Inspection as Inspection
lazy from gpmeasures.evaluation.inspection import inspect as inspect
lazy from gpmeasures.evaluation.metrics import average_precision as average_precision
lazy from gpmeasures.evaluation.metrics import best_f1 as best_f1
lazy from gpmeasures.evaluation.metrics import spearman as spearman
lazy from gpmeasures.evaluation.metrics import top1 as top1
lazy from gpmeasures.evaluation.results import Comparison as Comparison
lazy from gpmeasures.evaluation.silver_standard import choice_sheet as choice_sheet
lazy from gpmeasures.evaluation.silver_standard import silver_standard as silver_standard
lazy from gpmeasures.evolution.run import Run as Run
lazy from gpmeasures.evolution.runner import Interrupted as Interrupted
lazy from gpmeasures.evolution.runner import evolve as evolve
lazy from gpmeasures.evolution.serialization import load_run as load_run
lazy from gpmeasures.evolution.serialization import save_run as save_run
lazy from gpmeasures.evolution.settings import Settings as Settings
lazy from gpmeasures.formula import Formula as Formula
lazy from gpmeasures.formula import parse as parse
lazy from gpmeasures.io.table_reader import read_table as read_table
lazy from gpmeasures.io.table_reader import sample_table as sample_table
lazy from gpmeasures.io.table_writer import write_table as write_table
lazy from gpmeasures.measures.catalogue import catalogue as catalogue
lazy from gpmeasures.measures.catalogue import classic as classic
lazy from gpmeasures.pipelines.collocates import collocates as collocates
lazy from gpmeasures.pipelines.concordance import concordance as concordance
lazy from gpmeasures.pipelines.count import compositionality as compositionality
lazy from gpmeasures.pipelines.count import count as count
lazy from gpmeasures.pipelines.count import count_to_file as count_to_file
lazy from gpmeasures.pipelines.explain import Explanation as Explanation
lazy from gpmeasures.pipelines.explain import explain as explain
lazy from gpmeasures.pipelines.export import export as export
lazy from gpmeasures.pipelines.export import to_sympy as to_sympy
lazy from gpmeasures.pipelines.extract import extract as extract
lazy from gpmeasures.pipelines.extract import score as score
lazy from gpmeasures.pipelines.translate import translate as translate
lazy from gpmeasures.report.html import write_report as write_report
lazy from gpmeasures.report.plots import plot_learning as plot_learning
lazy from gpmeasures.report.plots import plot_precision_recall as plot_precision_recall
lazy from gpmeasures.report.tables import export_comparison as export_comparison
lazy from gpmeasures.report.terms import plot_explanation as plot_explanation
lazy from gpmeasures.report.trees import plot_tree as plot_tree
lazy from gpmeasures.semantics.space import Space as Space
lazy from gpmeasures.semantics.space import load_space as load_space
lazy from gpmeasures.sweeps.runner import load_sweep as load_sweep
lazy from gpmeasures.sweeps.runner import sweep as sweep
lazy from gpmeasures.workbench.server import serve_workbench as serve_workbench

__all__ = sorted(name for name in dir() if not name.startswith("_"))
