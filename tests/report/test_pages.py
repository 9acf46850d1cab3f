"""The page of each job."""

import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from lxml import etree
from pytest import approx

from tests.report.summary import Summary
from tests.support import DRUG_PPV, DRUG_TEST, SAMPLES, command, frame, reference, words_on, write


def test_diagnostic():
    page = Summary(DRUG_TEST + "B,0.99,0.95,0.01")
    assert page.rows == [
        ["Test", "Sensitivity", "Specificity", "Prevalence", "PPV", "NPV"],
        ["A", "90.0%", "80.0%", "5%", "19.1%", "99.35%"],
        ["B", "99.0%", "95.0%", "1%", "16.7%", "99.99%"],
    ]
    people, curves = page.charts["What happens to 1,000 people"], page.charts["PPV against prevalence"]
    assert {name: each["val"] for name, each in people.items()} == {
        "Found": approx([45, 9.9]),
        "False alarm": approx([190, 49.5]),
        "Missed": approx([5, 0.1]),
    }
    assert people["Found"]["cat"] == ["A", "B"]
    for name, (sensitivity, fpr) in {"A": (0.9, 0.2), "B": (0.99, 0.05)}.items():
        at = np.array(curves[name]["xVal"])
        assert curves[name]["yVal"] == approx(sensitivity * at / (sensitivity * at + fpr * (1 - at)))
    assert (curves["A, as computed"]["xVal"], curves["A, as computed"]["yVal"]) == ([0.05], [approx(DRUG_PPV)])


def test_specimens():
    page = Summary(
        "Lot,Candidate,Comparator,Count\nA,pos,pos,27\nA,neg,pos,3\nA,neg,neg,80\nB,pos,pos,10\nB,pos,neg,2\nB,neg,neg,18\nB,invalid,neg,4",
        "diagnostic --by Lot",
    )
    assert page.rows[:5] == [
        ["Comparator positive", "Comparator negative", "Total"],
        ["Candidate positive", "37", "2", "39"],
        ["Candidate negative", "3", "98", "101"],
        ["Total", "40", "100", "140"],
        ["Invalid or missing", "4"],
    ]
    assert page.rows[6][:7] == ["A", "27", "3", "0", "80", "0", "90.0% (74.4 to 96.5)"]
    assert page.forest("Positive agreement", "Sensitivity") == {"A": (0.9, 0.7438, 0.9654), "B": (1, 0.7225, 1)}
    assert page.forest("Negative agreement", "Pooled") == {"All": (0.98, 0.93, 0.9945)}


def test_scores_show_their_curve_and_the_best_cutoff():
    page = Summary(
        reference("scores_asah").to_csv(index=False), "diagnostic --map score=wfns --map reference=poor --cutoff all"
    )
    roc, curve = reference("scores_roc").query("score == 'wfns'"), page.charts["ROC curve"]["All cut-offs"]
    assert (curve["yVal"][1:], curve["xVal"][1:]) == (approx(list(roc.tp / 41)), approx(list(roc.fp / 72)))
    assert (
        "at or above 4 finds 26 of 41" in page.text,
        "0.824 (0.736 to 0.887)" in page.text,
        "optimistic" in page.text,
    ) == (True,) * 3


def test_meta():
    studies, fit = reference("pool_studies").query("set == 'AuditC'"), reference("pool_fits").iloc[0]
    page = Summary(
        studies.drop(columns="set").assign(study="S" + studies.study.astype(str)).to_csv(index=False),
        "meta --prevalence 5% --prevalence 20% --interval normal",
    )
    assert page.rows[:2] == [
        ["At a prevalence of 5%", "At a prevalence of 20%"],
        ["True positives", "46 (42 to 48)", "185 (167 to 194)"],
    ]
    assert [row[:2] for row in page.rows[2:]] == [
        ["False negatives", "4 (2 to 8)"],
        ["True negatives", "743 (684 to 791)"],
        ["False positives", "207 (159 to 266)"],
    ]
    forest = page.charts["The studies"]
    sensitivity, specificity = (forest[f"{side} edge 0"]["xVal"][0] for side in ("sensitivity", "specificity"))
    pooled = sensitivity + np.array([fit.sens, fit.sens_low, fit.sens_high])
    assert page.forest("The studies", "Pooled sensitivity") == {"Pooled": tuple(pooled)}
    assert page.forest("The studies", "Specificity")["S1"] == tuple(specificity + np.array([738 / 839, 0.8559, 0.8999]))
    assert [forest[cell]["labels"][:2] for cell in ("tp", "fp")] == [["TP", "47"], ["FP", "101"]]
    assert forest["specificity figures"]["labels"][1] == "0.88 [0.86, 0.90]"
    space = page.charts["The studies and the pooled point"]
    assert (space["Studies"]["xVal"][0], space["Studies"]["yVal"][0]) == approx((101 / 839, 47 / 56))
    assert (space["Pooled"]["xVal"][0], space["Pooled"]["yVal"][0]) == approx((1 - fit.spec, fit.sens), abs=1e-4)


def test_strategies_are_totalled_over_regions_but_for_their_total():
    write("regions.csv", "Region,Tested,Prevalence\nNorth,20000,1%\nSouth,5000,10%\nTotal,25000,2.8%")
    page = Summary(
        "Strategy,Sens,Spec,Cost\nTwo,90%,80%,2\nTwo,95%,85%,10\nOne,90%,80%,2",
        "combine --rule serial --with regions.csv --per Tested",
    )
    rows = {name: cells for name, *cells in page.rows}
    assert [rows[name] for name in ("Strategy", "People tested", "False diagnoses", "Tests done", "Cost in all")] == [
        ["Two", "One"],
        ["25,000", "25,000"],
        ["729", "4,860"],
        ["30,490", "25,000"],
        ["104,900", "50,000"],
    ]
    assert page.charts["What happens to the people tested"]["Missed"]["val"] == approx([101.5, 70])
    assert page.charts["Cost per person"]["Cost per person"]["val"] == approx([4.196, 2])


def test_tests_are_totalled_over_their_own_rows():
    page = Summary("Site,People,Sens,Spec,Prev\nN,1000,90%,80%,10%\nS,3000,90%,80%,1%", "diagnostic --per People")
    assert page.rows[1][:5] == ["All", "4,000", "117", "13", "774"]


def test_update():
    page = Summary("Case,Finding,Prior,LR\nx,Age,1 in 1001,2\nx,Scan,,500", "update --by Case --treat-threshold 40%")
    assert page.rows[1:] == [
        ["Age", "1 in 1,000", "2.0", "1 in 501", "Test"],
        ["Scan", "1 in 501", "500.0", "1 in 2", "Treat"],
    ]
    lines = page.charts["Before, likelihood ratio, after (Fagan)"]
    ticks = dict(zip(lines["Likelihood ratio ticks"]["labels"], lines["Likelihood ratio ticks"]["yVal"], strict=True))
    assert lines["Scan"]["yVal"] == approx([np.log(500), 0])
    assert np.mean(lines["Scan"]["yVal"]) == approx(ticks["100"] * np.log(500) / np.log(100))
    points = page.charts["The probability before and after"]
    assert (points["Before"]["xVal"], points["After"]["xVal"], points["Treat threshold"]["xVal"]) == (
        approx([1 / 1001, 1 / 501]),
        approx([1 / 501, 0.5]),
        [0.4, 0.4],
    )


def test_rebased_scores():
    page = Summary("score\n0.1\n0.5\n0.9", "update --prior 1% --default trained_at=50%")
    curve = page.charts["The scores at a prevalence of 1%"]["At the true prevalence"]
    assert (curve["xVal"], curve["yVal"]) == ([0.1, 0.5, 0.9], approx([1 / 892, 0.01, 1 / 12]))


def test_partition_speaks_in_the_users_words():
    page = Summary("Press,Made,Scrap\nA,200,20\nB,800,10")
    assert page.rows == [
        ["Press", "Scrap", "Share of Made", "Share of Scrap", "Rate", "Worse beyond chance"],
        ["A", "20", "20.0%", "66.7% (48.8 to 80.8)", "10.0% (6.6 to 14.9)", "Yes"],
        ["B", "10", "80.0%", "33.3% (19.2 to 51.2)", "1.2% (0.7 to 2.3)", "No"],
    ]
    bars = page.charts["Share of Made and of Scrap"]
    assert (bars["Share of Made"]["val"], bars["Share of Scrap"]["val"]) == (approx([0.2, 0.8]), approx([2 / 3, 1 / 3]))
    assert page.forest("Rate of Scrap", "Worse beyond chance") == {"A": (0.1, 0.0657, 0.1494)}


def test_types_over_time():
    weeks = pd.date_range("2026-01-05", periods=10, freq="7D").strftime("%Y-%m-%d")
    rows = [
        f"{day},{press},1000,{10 + 6 * number * (press == 'A')},5" for number, day in enumerate(weeks) for press in "AB"
    ]
    page = Summary(
        "\n".join(["Date,Press,Output,Burn,Flash", *rows]),
        "partition --map defects=Burn --map defects=Flash --by defect_type --period week",
    )
    assert page.rows[1:] == [
        ["Burn", "470", "3.70% (79%)", "1.00% (21%)"],
        ["Flash", "100", "0.50% (50%)", "0.50% (50%)"],
        ["Share of Output", "50%", "50%"],
    ]
    pareto, chart = page.charts["The types, commonest first (Pareto)"], page.charts["A (Burn): rate by period"]
    assert (pareto["Share of all defects"]["val"], pareto["Running total"]["val"]) == (
        approx([47 / 57, 10 / 57]),
        approx([47 / 57, 1]),
    )
    assert chart["Rate"]["val"] == approx(np.arange(10) * 0.006 + 0.01)
    assert "rising beyond chance for A (Burn) since about" in page.text


def test_hypotheses_get_the_bayes_table():
    page = Summary(",Carrier,Not\nPrior,1/200,199/200\nConditional: sons,1/8,1\nConditional: CK,1/3,0.95")
    assert [row[1] for row in page.rows[1:]] == ["0.50%", "1/8", "1/3", "4.2%", "0.021%", "0.022%"]
    assert "or about 1 in 4,540" in page.text and not page.charts
    everything = " ".join([page.run.err, *map(words_on, page.book)]).lower()
    assert "defect" not in everything and "source" not in page.text.lower()


def test_rates_and_measurements_put_the_worst_first():
    rates = Summary("site,events,trials\nlow,1,100\nhigh,30,100", "rate --limit 10%")
    assert rates.rows[1] == ["high", "30.0%", "30.2% (21.7 to 39.5)", ">99.9%"]
    assert rates.forest("Rates with their intervals", "Estimate")["high"] == (30.5 / 101, 0.2168, 0.3945)
    values = Summary("part,value,uncertainty,USL\nfine,9,0.5,12\nedge,12,0.5,12")
    assert values.rows[1] == ["edge", "12.00", "12.00 (11.02 to 12.98)", "12", "50.0%"]
    assert values.charts["True values with their intervals"]["Upper limit"]["xVal"] == [12, 12]


def test_a_large_table_shows_its_best_and_worst_rows_and_says_so(monkeypatch, small_blocks):
    monkeypatch.setattr("bayes_batch.report.summary.KEPT_ROWS", 20)
    specificity = np.random.default_rng(1).permutation(np.arange(500, 1000))
    page = Summary(
        "name,n,sens,spec\n" + "".join(f"T{each},17,0.9,0.{each}\n" for each in specificity), "run --prevalence 5%"
    )
    assert [row[0] for row in page.rows[1:]] == [f"T{each}" for each in (*range(999, 993, -1), *range(505, 499, -1))]
    assert "Of 500 rows, these are the 6 with the highest" in page.text


def test_a_label_tells_its_row_from_all_others():
    content = "Maker,Year,Kit,sens,spec,prev\nX,2020,a,.9,.8,.1\nX,2021,b,.9,.8,.1\nX,2022,b,.9,.8,.1"
    assert [row[0] for row in Summary(content).rows[1:]] == ["X, a", "X, b (row 3)", "X, b (row 4)"]
    assert [row[0] for row in Summary(content, "run --label Year").rows[1:]] == ["2020", "2021", "2022"]


def test_no_page_names_an_option_or_a_result():
    command(f"run '{SAMPLES / 'examples.xlsx'}' -o out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx")["Summary"]
    assert re.findall(r"--\w+|[a-z]+_[a-z]+|trillion|\bnan\b", words_on(sheet)) == []
    assert len(sheet.row_breaks) + 1 == words_on(sheet).count("examples.xlsx, sheet")


def test_matplotlib_draws_the_same_numbers():
    people, curve = frame(DRUG_TEST).bayes.diagnostic().bayes.plot().get_axes()
    assert [bar.get_width() for bar in people.patches] == approx([45, 190, 5])
    at, ppv = curve.lines[0].get_data()
    assert ppv == approx(0.9 * at / (0.9 * at + 0.2 * (1 - at)))


@pytest.mark.parametrize("name", ["$x^2$ and $\\frac$", "=Sheet1!A1", "_hidden", "../<b>&"])
def test_a_users_text_stays_text_in_figures(name):
    page = Summary(DRUG_TEST.replace("A,", f"{name},") + "B,0.9,0.9,0.05", "run --plots figures")
    assert all(name in "".join(etree.parse(path).getroot().itertext()) for path in Path("figures").iterdir())
    assert sorted(path.name for path in Path("figures").iterdir()) == ["in.people.svg", "in.ppv.svg"]
    assert len(page.charts["PPV against prevalence"]) == 4


def test_a_figure_is_replaced_only_if_nobody_has_edited_it():
    line = f"run {write('in.csv', DRUG_TEST)} --plots . --plot-format png"
    assert [command(line).code, command(line).code] == [0, 0]
    assert Path("in.ppv.png").read_bytes()[1:4] == b"PNG"
    write("in.ppv.png", Path("in.ppv.png").read_bytes()[:-5])
    assert command(line).code == 5


@pytest.mark.parametrize(("last", "people"), [("Statewide,6000,2.33%", "6,000"), ("West,6000,9%", "12,000")])
def test_a_region_that_sums_the_others_is_not_added_to_them(last, people):
    write("regions.csv", f"Region,Tested,Prevalence\nNorth,1000,1%\nSouth,2000,2%\nEast,3000,3%\n{last}")
    page = Summary("Test,Sens,Spec\nA,90%,80%", "diagnostic --with regions.csv --per Tested --skip-sums")
    assert f"Of {people} people in all" in page.text
    assert command("diagnostic in.csv --with regions.csv --per Tested -o -").code == (4 if people == "6,000" else 0)


def test_the_hypothesis_that_is_asked_about_leads_in_each_group():
    page = Summary(
        "Patient,Genotype,Prior,Likelihood\nA,Non-carrier,1/2,1\nA,Carrier,1/2,1/4\nB,Carrier,1/2,1/9\nB,Not,1/2,1"
    )
    assert re.findall(r'of "(.*?)" goes from \S+ to ([\d.]+)', page.text) == [
        ("A, Carrier", "20.0"),
        ("B, Carrier", "10.0"),
    ]


def test_every_subgroup_is_on_the_page_and_one_that_failed_is_named():
    rows = [f"{group},S{n},{40 + 7 * n},{5 + n},{9 + n},200" for group in "ABCDE" for n in range(4)]
    page = Summary("\n".join(["Set,Study,TP,FN,FP,TN", *rows, "F,S9,x,1,1,1"]), "meta --by Set --prevalence 10%")
    assert [row[0] for row in page.rows if row[1] == "10%"] == list("ABCDE")
    assert sum(each["Names"]["labels"].count("Pooled") for each in page.charts.values() if "Names" in each) == 5
    assert "1 row could not be computed: F." in page.text


def test_scores_at_a_prevalence_show_their_ppv():
    rows = ["0.9,1"] * 6 + ["0.6,1"] * 2 + ["0.1,1"] * 2 + ["0.9,0", "0.6,0"] + ["0.1,0"] * 8
    page = Summary("\n".join(["y_score,y_true", *rows]), "diagnostic --cutoff 0.5 --cutoff 0.8 --prevalence 10%")
    assert "from 30.8%" in page.text  # 0.08 / (0.08 + 0.18)
    assert page.charts["PPV against prevalence"]["cut-off 0.8, as computed"]["yVal"] == approx([0.06 / 0.15])


def test_days_without_a_defect_count_only_what_was_inspected():
    rows = ["2026-09-01,A,9000,100,0", "2026-09-02,A,9000,100,6", "2026-09-01,B,9000,100,1", "2026-09-02,B,9000,100,1"]
    page = Summary("\n".join(["Date,Supplier,Output,Inspected,Defects", *rows]), "partition --period day")
    assert "A has the largest share of Defects, 75.0%" in page.text
    assert next(row for row in page.rows if row[0] == "A")[4].startswith("3.0%")


def test_a_list_of_defects_is_summed_over_its_periods():
    rows = ["2026-09-01,A,9", "2026-09-01,B,1", "2026-09-02,A,0", "2026-09-02,B,2"]
    page = Summary("\n".join(["Date,Machine,Defects", *rows]), "partition --period day")
    assert "A has the largest share of Defects, 75.0%" in page.text


def test_the_ppv_is_that_of_all_lots_together():
    content = "Lot,Result,Reference,count\nA,pos,pos,9\nA,neg,neg,10\nB,neg,pos,1\nB,pos,neg,4\nB,neg,neg,6\n"
    page = Summary(content, "diagnostic --by Lot --prevalence 5%")
    assert "At a prevalence of 5%, the chance that a positive result is right is 19.1%" in page.text  # 9 / 47
    assert page.rows[-1][:2] == ["All", "5%"]
    assert "At a prevalence of 5%" in Summary(content, "diagnostic --by Lot --default prevalence=5%").text


def test_lots_without_a_valid_specimen_have_no_sum():
    page = Summary("Lot,Result,Reference\nA,invalid,pos\nB,invalid,pos\n", "diagnostic --by Lot --results tp,fn,fp,tn")
    assert [row[0] for row in page.rows] == ["Lot", "A", "B"]


def test_strategies_are_compared_at_one_prevalence():
    content = "Strategy,sensitivity,specificity\nOld,80%,99%\nNew,90%,95%\n"
    page = Summary(content, "combine --rule serial --prevalence 1% --prevalence 10% --prevalence 20%")
    assert "Of 1,000 people at a prevalence of 10%, New at 10% would miss the fewest cases, 10," in page.text


def test_the_regions_footnote_is_left_out_but_not_a_region_without_figures():
    regions = "Region,Prevalence,People\nNorth,10%,1000\nSouth,20%,500\n"
    line = "diagnostic --with regions.csv --per People"
    write("regions.csv", f"{regions},,\nSource: the census,,\nFigures are rounded,,\n")
    page = Summary("test,sensitivity,specificity\nA,90%,80%", line)
    assert (page.run.code, "would find 180 cases" in page.text, "taken for footnotes" in page.text) == (0, True, True)
    write("regions.csv", f"{regions}East,,\n")
    assert Summary("test,sensitivity,specificity\nA,90%,80%", line).run.code == 3


def test_an_alert_leads_the_page():
    page = Summary(DRUG_TEST, "run --alert 'ppv<50%' --alert 'npv < 50%'")
    assert ("Alert: PPV below 50% for A." in page.text, "NPV below" in page.text) == (True, False)


def test_a_falling_rate_and_a_sample_are_told():
    rows = [f"2026-09-0{day},A,9000,1000,{100 - 10 * day}\n2026-09-0{day},B,9000,1000,20" for day in range(1, 9)]
    page = Summary("\n".join(["Date,Machine,Output,Inspected,Defects", *rows]), "partition --period day")
    assert "The rate is falling beyond chance for A since about" in page.text
    assert "Only a part of the output was inspected" in page.text


def test_rebased_scores_name_the_training_prevalence():
    assert "trained at, which is 30%" in Summary("score\n0.1\n0.5\n0.9", "update --prior 1% --trained-at 30%").text


@pytest.mark.parametrize(
    ("content", "line", "sentences"),
    [
        (
            "LineID,Output,Defects\n1,1000,10\n2,1000,60\n3,1000,70\n4,1000,9",
            "run --map source=LineID",
            ["LineID 3 has the largest share", "beyond chance for LineID 3 and LineID 2."],
        ),
        (
            "Date,Line,Output,Defects\n2026-09-01,1,100,1\n2026-09-01,2,100,5\n2026-09-02,1,100,2",
            "partition --period day",
            ["Line 2 has the largest share", "Nothing from Line 2 since 2026-09-01."],
        ),
        (
            "Site,events,trials\n1,1,100\n2,30,100\n3,x,100",
            "rate --by Site --limit 10% --alert 'observed>20%'",
            ["above 20% for Site 2.", "too high for Site 2,", "passed by Site 2.", "could not be computed: Site 3."],
        ),
        ("Lot,value,uncertainty,USL\n1,9,0.5,12\n2,12,0.5,12", "run", ["The true value of Lot 2 is"]),
        ("Id,Prior,LR\n1,10%,2\n1,,3\n2,10%,1", "update --by Id", ["For Id 1, the", "For Id 2, the"]),
    ],
)
def test_a_bare_number_has_its_header_in_a_sentence_but_not_in_a_table(content, line, sentences):
    page = Summary(content, line)
    assert [each for each in sentences if each not in page.text] == []
    assert page.rows[1][0][0].isdigit()


def test_the_balance_tells_a_label_from_a_column_that_is_not_read():
    page = Summary("Kit,Maker,sens,spec,prev\nA,X,.9,.8,.1\nB,X,.9,.8,.1", "run --json")
    assert "2 rows: 2 counted. Used only as a label: Kit. Not read: Maker." in page.text
    assert page.run.json["files"][0]["tables"][0]["balance"]["columns_not_read"] == ["Kit", "Maker"]
