//! The shipped rules pass `check`, and stop passing when they are broken.

use std::sync::LazyLock;

use eqopt::check::{Checker, Finding, Report};
use eqopt::dialect::Dialects;
use eqopt::rule::{RuleSet, builtin_sets};
use eqopt::source::Source;
use expect_test::expect_file;
use itertools::Itertools;
use rayon::prelude::*;
use regex_lite::Regex;
use symbolic_expressions::Sexp;

use crate::command::root;

fn shipped() -> RuleSet {
    let mut rules = RuleSet::new(&Dialects::builtin()).unwrap();
    ["default", "fast-math", "workgroups-shapes"].iter().for_each(|name| rules.load(name).unwrap());
    rules
}

#[test]
fn every_shipped_rule_holds() {
    let mut rules = shipped();
    builtin_sets().iter().for_each(|set| rules.load(set.name).unwrap());
    let reports = Checker { cases: Some(100), ..Checker::default() }.check(&rules).unwrap();
    let is_sound = |report: &&Report| matches!(report.finding, Finding::Holds) && report.exercise.idle.is_empty();
    assert_eq!(reports.len(), rules.names().count());
    assert!(reports.iter().all(|report| is_sound(&report)), "{}", reports.iter().filter(|r| !is_sound(r)).join("\n"));
}

fn word(text: &str) -> Sexp {
    Sexp::String(text.into())
}

fn items(sexp: &Sexp) -> &[Sexp] {
    sexp.list().map_or(&[], Vec::as_slice)
}

fn head(sexp: &Sexp) -> &str {
    items(sexp).first().and_then(|head| head.string().ok()).map_or("", String::as_str)
}

/// Every form that results from replacing one part of `sexp` with something that `change` gives for it.
fn each_change(sexp: &Sexp, change: &impl Fn(&Sexp) -> Vec<Sexp>) -> Vec<Sexp> {
    let inner = (0..items(sexp).len()).flat_map(|at| changes_in(sexp, at, change));
    change(sexp).into_iter().chain(inner).collect()
}

/// Like [`each_change`], within the item at one position.
fn changes_in(sexp: &Sexp, at: usize, change: &impl Fn(&Sexp) -> Vec<Sexp>) -> Vec<Sexp> {
    let with = |changed| Sexp::List([&items(sexp)[..at], &[changed], &items(sexp)[at + 1..]].concat());
    each_change(&items(sexp)[at], change).into_iter().map(with).collect()
}

fn nudged(sexp: &Sexp) -> Vec<Sexp> {
    let Ok(text) = sexp.string() else { return Vec::new() };
    match (text.as_str(), text.parse::<i64>(), text.parse::<f64>()) {
        ("true", ..) => vec![word("false")],
        ("false", ..) => vec![word("true")],
        (_, Ok(number), _) => vec![word(&(number + 1).to_string())],
        (_, _, Ok(number)) if number.is_finite() => vec![word(&format!("{:?}", number + 1.0))],
        (_, _, Ok(number)) => vec![word(&(-number).to_string())],
        _ => Vec::new(),
    }
}

/// Nudges the number in a `const`, or adds one to what it computes.
fn nudged_constant(sexp: &Sexp, is_built: bool) -> Vec<Sexp> {
    let ("const", [_, value]) = (head(sexp), items(sexp)) else { return Vec::new() };
    let sum = (is_built && value.is_list()).then(|| Sexp::List(vec![word("+"), value.clone(), word("1")]));
    nudged(value).into_iter().chain(sum).map(|value| Sexp::List(vec![word("const"), value])).collect()
}

/// Swaps the first two operands of an op or a function for which their order matters.
fn swapped(sexp: &Sexp) -> Vec<Sexp> {
    static ORDERED: LazyLock<Regex> = LazyLock::new(|| {
        let ops = r"arith\.(sub|div|sh)|stablehlo\.(subtract|divide|dot)";
        Regex::new(&format!(r"^({ops})|^(dot|compose|permute|-|/|\?(opposite|subtract|divide|shift|undo))$")).unwrap()
    });
    let mut items = items(sexp).to_vec();
    let is_row = |item: &Sexp| item.string().is_ok_and(|word| !word.starts_with('?') && word.parse::<f64>().is_err());
    if items.len() < 3 || items[1] == items[2] || items[1..3].iter().any(is_row) || !ORDERED.is_match(head(sexp)) {
        return Vec::new();
    }
    items.swap(1, 2);
    vec![Sexp::List(items)]
}

/// Confuses a variable with its neighbour, or an op with its sibling.
fn confused(sexp: &Sexp) -> Vec<Sexp> {
    const PAIRS: [[&str; 2]; 9] = [
        ["?x", "?y"],
        ["?a", "?b"],
        ["?p", "?q"],
        ["arith.addi", "arith.subi"],
        ["arith.andi", "arith.ori"],
        ["arith.shrui", "arith.shrsi"],
        ["arith.extui", "arith.extsi"],
        ["arith.mulf", "arith.divf"],
        ["stablehlo.add", "stablehlo.subtract"],
    ];
    let other = |pair: &[&str; 2]| Some(word(pair[1 - pair.iter().position(|one| *sexp == word(one))?]));
    PAIRS.iter().filter_map(other).collect()
}

/// The ways to break one rule, each with its kind.
fn mutants(rule: &Sexp) -> Vec<(&'static str, Sexp)> {
    let (parts, mut found) = (items(rule), Vec::new());
    let option = |key: &str| parts.iter().position(|part| *part == word(key)).map(|at| at + 1);
    // Over the reals a guard on flags or types is not needed, only prudent.
    if let Some(at) = option(":when").filter(|_| option(":fast-math").is_none()) {
        let without = |parts: &[Sexp], from: usize, to: usize| Sexp::List([&parts[..from], &parts[to..]].concat());
        found.push(("drop the guard", without(parts, at - 1, at + 1)));
        let guard = if head(&parts[at]) == "and" { items(&parts[at]) } else { &[] };
        let weaker = (1..guard.len())
            .map(|clause| [&parts[..at], &[without(guard, clause, clause + 1)], &parts[at + 1..]].concat());
        found.extend(weaker.map(|parts| ("drop a clause", Sexp::List(parts))));
    }
    for at in [Some(2), Some(3), option(":for")].into_iter().flatten() {
        let constants = changes_in(rule, at, &|sexp| nudged_constant(sexp, at == 3));
        found.extend(constants.into_iter().map(|mutant| ("nudge a constant", mutant)));
        found.extend(changes_in(rule, at, &swapped).into_iter().map(|mutant| ("swap operands", mutant)));
    }
    found.extend(changes_in(rule, 3, &confused).into_iter().map(|mutant| ("confuse two names", mutant)));
    // A row that pairs ops with their constants, such as (arith.addi 0).
    let cells = |row: &Sexp| {
        let is_row = head(row).contains('.') && items(row).iter().all(Sexp::is_string);
        (1..items(row).len()).filter(|_| is_row).flat_map(|at| changes_in(row, at, &nudged)).collect()
    };
    found.extend(
        option(":for").into_iter().flat_map(|at| changes_in(rule, at, &cells)).map(|mutant| ("nudge a cell", mutant)),
    );
    let flagged = |side: &Sexp| Sexp::List([items(side), &[word(":overflowFlags"), word("?kept")]].concat());
    if parts[2..4]
        .iter()
        .all(|side| ["arith.addi", "arith.subi", "arith.muli", "arith.shli", "?op", "?opposite"].contains(&head(side)))
    {
        found.push((
            "keep a flag",
            Sexp::List([&parts[..2], &[flagged(&parts[2]), flagged(&parts[3])], &parts[4..]].concat()),
        ));
    }
    found
}

/// The survivors are listed in a file. Each has been read, and is still a correct rule.
#[test]
fn broken_rules_are_caught() {
    let (rules, blank) = (shipped(), Regex::new(r"(;.*|\s)+").unwrap());
    let forms = builtin_sets().iter().flat_map(|set| {
        items(&symbolic_expressions::parser::parse_str(&format!("({})", blank.replace_all(set.text, " "))).unwrap())
            .to_vec()
    });
    let all =
        forms.filter(|form| matches!(head(form), "rule" | "refine")).flat_map(|rule| mutants(&rule)).collect_vec();
    let test = |(kind, mutant): &(&str, Sexp)| {
        let (mut rules, name) = (rules.clone(), items(mutant)[1].to_string());
        let text = mutant.to_string().replacen(&format!(" {name} "), " mutant ", 1);
        rules.load_source(&Source::new("mutant.rules", text).unwrap()).ok()?;
        let report = Checker { only: vec!["mutant".into()], ..Checker::default() }.check(&rules).unwrap().remove(0);
        // One that can no longer fire is not wrong, and shows nothing.
        let is_silenced =
            matches!(report.finding, Finding::Untested(_)) || report.passes() && !report.exercise.idle.is_empty();
        (!is_silenced).then(|| report.passes().then(|| format!("{kind}: {mutant}\n")))
    };
    let outcomes: Vec<Option<String>> = all.par_iter().filter_map(test).collect();
    let survivors = outcomes.iter().flatten().collect_vec();
    let summary = format!(
        "{} of {} mutants were caught. These are still correct:\n",
        outcomes.len() - survivors.len(),
        outcomes.len()
    );
    expect_file![root().join("tests/suite/survivors.txt")].assert_eq(&(summary + &survivors.iter().join("")));
    assert!(survivors.len() * 20 <= outcomes.len());
}
