//! Each top-level module may use only those below it, so that there are no circles and the crate reads bottom up.
#![cfg(test)]
#![cfg(not(target_arch = "wasm32"))]

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// From the bottom up.
const LAYERS: [&str; 21] = [
    "error",
    "value",
    "tokens",
    "text",
    "conventions",
    "models",
    "cost",
    "transcript",
    "formats",
    "digest",
    "recall",
    "plan",
    "history",
    "request",
    "body",
    "rules",
    "compaction",
    "sessions",
    "replay",
    "command",
    "wasm",
];

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn entries_of(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn rust_files(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        return entries_of(path).iter().flat_map(|entry| rust_files(entry)).collect();
    }
    if path.extension().is_some_and(|extension| extension == "rs") { vec![path.to_owned()] } else { Vec::new() }
}

/// The path of the module that a file holds, such as `["plan", "draft"]`. It is empty for `lib.rs`.
fn module_path(file: &Path) -> Vec<String> {
    let relative = file.strip_prefix(src()).unwrap().with_extension("");
    let names = relative.iter().map(|name| name.to_str().unwrap().to_owned());
    names.filter(|name| name != "mod" && name != "lib").collect()
}

fn first_word(text: &str) -> &str {
    text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
}

/// The first name of a path, or of each path in a group such as `{a::{b, c}, d}`.
fn first_names(path: &str) -> Vec<&str> {
    if !path.starts_with('{') {
        return vec![first_word(path)];
    }
    let mut names = Vec::new();
    let mut depth = 0;
    for (at, character) in path.char_indices() {
        match character {
            '{' => depth += 1,
            '}' if depth == 1 => break,
            '}' => depth -= 1,
            _ => {}
        }
        if depth == 1 && matches!(character, '{' | ',') {
            names.push(first_word(&path[at + 1..]));
        }
    }
    // A trailing comma has no name after it.
    names.retain(|name| !name.is_empty());
    names
}

/// The names that a file takes from the crate's root. `depth` is how many `super`s lead there from the file.
fn root_names(source: &str, depth: usize) -> BTreeSet<String> {
    let lines: Vec<_> = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = lines.join("\n");
    let mut names = BTreeSet::new();
    for path in code.split("crate::").skip(1) {
        names.extend(first_names(path).into_iter().map(str::to_owned));
    }
    // In an inline module the same `super`s stop short of the root, so only the names of layers count.
    for path in code.split(&"super::".repeat(depth)).skip(1) {
        names.extend(first_names(path).into_iter().filter(|name| LAYERS.contains(name)).map(str::to_owned));
    }
    names
}

/// The names that a module takes from the crate's root, each with the file that does so.
fn uses_of(module: &str) -> Vec<(String, PathBuf)> {
    let mut uses = Vec::new();
    for file in rust_files(&src()) {
        let path = module_path(&file);
        if path.first().is_none_or(|top| top != module) {
            continue;
        }
        for name in root_names(&fs::read_to_string(&file).unwrap(), path.len()) {
            uses.push((name, file.clone()));
        }
    }
    uses
}

#[test]
fn every_module_has_its_place_in_the_list() {
    let modules: BTreeSet<String> =
        rust_files(&src()).iter().filter_map(|file| module_path(file).into_iter().next()).collect();
    assert_eq!(modules, BTreeSet::from(LAYERS.map(String::from)));
}

#[test]
fn a_module_uses_only_those_below_it() {
    let mut faults = Vec::new();
    for (level, module) in LAYERS.into_iter().enumerate() {
        for (name, file) in uses_of(module) {
            // What `lib.rs` exports can come from any layer, so only the top one may use it.
            let is_allowed = LAYERS[..=level].contains(&name.as_str()) || level == LAYERS.len() - 1;
            if !is_allowed {
                faults.push(format!("{} uses crate::{name}", file.display()));
            }
        }
    }
    assert_eq!(faults, Vec::<String>::new());
}

#[test]
fn the_planner_knows_nothing_of_formats() {
    let uses = uses_of("plan");
    assert!(uses.iter().any(|(name, _)| name == "transcript"), "the planner's sources were not read");
    assert_eq!(uses.iter().find(|(name, _)| name == "formats"), None);
}

#[test]
fn a_use_is_found_however_it_is_spelt() {
    let source = "use crate::{a::{x, y}, b,\n};\n// crate::comment\nuse super::near;\nfn f() { crate::c::g(super::super::plan::X) }";
    assert_eq!(root_names(source, 2), BTreeSet::from(["a", "b", "c", "plan"].map(String::from)));
}
