//! Each `examples/rules/*/NAME.rules` turns the `input*.mlir` beside it into the `output*.mlir`, and passes `check`.
//!
//! `UPDATE_EXPECT=1 cargo test examples` writes the outputs anew.

use expect_test::expect_file;

use crate::command::{eqopt, finish, root};

/// Each folder, and what the names of one example's files in it end with.
const EXAMPLES: [(&str, &str); 7] = [
    ("softmax", ""),
    ("transpose", ""),
    ("layer-norm", ""),
    ("kernel", ""),
    ("scale", ""),
    ("scale", "-onnx"),
    ("siblings", ""),
];

fn run(folder: &str, arguments: &[&str]) -> String {
    let mut command = eqopt();
    let outcome =
        finish(command.current_dir(root().join("examples/rules").join(folder)).args(arguments).arg("--dialect=onnx"));
    assert_eq!(outcome.status, Some(0), "{folder}: {}{}", outcome.stdout, outcome.stderr);
    outcome.stdout
}

#[test]
fn examples_rewrite_their_inputs_once() {
    for (folder, suffix) in EXAMPLES {
        let (input, output) = (format!("input{suffix}.mlir"), format!("output{suffix}.mlir"));
        let rules = format!("--rules=default,{folder}{suffix}.rules");
        let rewritten = run(folder, &[&input, &rules]);
        assert_ne!(rewritten, run(folder, &[&input, "--rules=default"]), "{folder}{suffix} does nothing");
        expect_file![root().join("examples/rules").join(folder).join(&output)].assert_eq(&rewritten);
        assert_eq!(run(folder, &[&output, &rules]), rewritten, "{folder}{suffix} changes its own output");
    }
}

#[test]
fn examples_pass_check() {
    for (folder, suffix) in EXAMPLES {
        let report = run(folder, &["check", "--cases=60", &format!("{folder}{suffix}.rules")]);
        assert!(report.contains(" 0 failed, 0 untested, 0 trusted"), "{report}");
    }
}

/// `check` sees through imports and `:means`, so it refutes an example that has been made wrong.
#[test]
fn broken_examples_fail_check() {
    let mistakes = [
        ("softmax", "softmax.rules", "(nth (dropped-dims ?rows) 0)", "0"),
        ("transpose", "transpose.rules", "(inverse ?p)", "?p"),
        ("layer-norm", "layer-norm.rules", "?x ?scale ?bias :epsilon", "?x ?bias ?scale :epsilon"),
        ("kernel", "kernels.mlir", "math.tanh", "math.sin"),
        ("scale", "scale-onnx.rules", "(?scale ?bias ?s)", "?bias"),
        ("siblings", "siblings.rules", "tensor.concat ?q ?k ?v", "tensor.concat ?q ?v ?k"),
    ];
    for (folder, file, right, wrong) in mistakes {
        let copy = tempfile::tempdir().unwrap();
        for entry in std::fs::read_dir(root().join("examples/rules").join(folder)).unwrap() {
            let (name, text) = entry.map(|entry| (entry.file_name(), std::fs::read_to_string(entry.path()))).unwrap();
            let text = if name == file { text.unwrap().replace(right, wrong) } else { text.unwrap() };
            std::fs::write(copy.path().join(name), text).unwrap();
        }
        let rules = if file.ends_with(".rules") { file.to_owned() } else { format!("{folder}.rules") };
        let outcome = finish(eqopt().current_dir(copy.path()).args(["check", "--dialect=onnx", &rules]));
        assert!(outcome.stdout.contains(" 1 failed"), "{folder}: {}{}", outcome.stdout, outcome.stderr);
    }
}
