//! Rewriting, against values that were computed independently.

use withy::plant::{self, Grammar};
use withy::recipe::Recipe;

fn word(text: &str, steps: usize, seed: u32) -> String {
    Grammar::parse(&format!("steps = {steps}\n{text}"), &Default::default())
        .unwrap()
        .derive(seed)
        .unwrap()
        .to_string()
}

fn counts(word: &str) -> (usize, usize) {
    (word.len(), word.matches('F').count())
}

#[test]
fn deterministic_rules_give_the_right_counts() {
    assert_eq!(counts(&word("axiom: F--F--F\nF→F+F--F+F", 4, 0)), (1792, 768));
    assert_eq!(counts(&word("axiom: F\nF→F[+F]F[-F]F", 5, 0)), (7811, 3125));
    assert_eq!(counts(&word("axiom: F\nF→FF-[-F+F+F]+[+F-F-F]", 4, 0)), (11116, 4096));
    assert_eq!(counts(&word("axiom: X\nX→F-[[X]+X]+F[+FX]-X\nF→FF", 5, 0)), (6263, 1488));
}

#[test]
fn the_most_steps_fit_on_a_small_stack() {
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    let grown = thread.spawn(|| word("axiom: A\nA -> AF", 2000, 0)).unwrap().join().unwrap();
    assert_eq!(counts(&grown), (2001, 2000));
}

#[test]
fn stochastic_rules_have_the_right_mean_and_deviation() {
    let text = "axiom: F\nF → F[+F]F[-F]F (0.33)\nF → F[+F]F : 0.33\nF → F[-F]F (0.34)";
    let samples: Vec<f64> = (0..3000).map(|seed| counts(&word(text, 5, seed)).1 as f64).collect();
    let mean = samples.iter().sum::<f64>() / 3000.0;
    let deviation = (samples.iter().map(|count| (count - mean).powi(2)).sum::<f64>() / 3000.0).sqrt();
    assert!((mean - 656.76).abs() < 11.0 && (deviation - 197.8).abs() < 8.0, "{mean} {deviation}");
}

#[test]
fn parametric_rules_read_as_the_textbook_prints_them() {
    let text = "ω : B(2)A(4,4)\np1 : A(x,y) : y≤3 → A(2x,x+y)\np2 : A(x,y) : y>3 → B(x)A(x/y,0)\np3 : B(x) : x<1 → C\np4 : B(x) : x≥1 → B(x−1)";
    assert_eq!(
        [0, 1, 2, 3, 4].map(|steps| word(text, steps, 0)),
        ["B(2)A(4,4)", "B(1)B(4)A(1,0)", "B(0)B(3)A(2,1)", "CB(2)A(4,3)", "CB(1)A(8,7)"]
    );
}

#[test]
fn contexts_skip_branches_and_ignored_symbols() {
    let results = ["0", "1[+F1F1]", "1", "1", "0", "1F1", "0", "0"];
    let rules: String = results
        .iter()
        .enumerate()
        .map(|(bits, result)| format!("{} < {} > {} -> {result}\n", bits >> 2, bits >> 1 & 1, bits & 1))
        .collect();
    let text = format!("axiom: F1F1F1\nignore: +-F\n{rules}* < + > * -> -\n- -> +");
    assert_eq!(word(&text, 5, 0), "F1F1F1F1[-F0F1]F1");
    assert_eq!(counts(&word(&text, 30, 0)), (6910, 2501));
    assert_eq!(
        word("axiom: A(1)B(2)[X]C(3)D(4)\nA(a)B(b) < C(c) > D(d) -> C(1000a + 100b + 10c + d)", 1, 0),
        "A(1)B(2)[X]C(1234)D(4)"
    );
}

#[test]
fn a_grammar_reads_alike_however_it_was_saved() {
    let clean = "höhe = 2 in 1..9\naxiom: A(höhe)\nA(x) -> F(x) [+A(x / 2)]\n";
    for text in [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace(' ', "\t"),
        clean.replace('\n', "  # 树 -> x\n\n  "),
        clean.replace(" [", "\n    ["),
        clean.replace("axiom:", "Axiom ="),
    ] {
        assert_eq!(word(&text, 2, 0), "F(2)[+F(1)[+A(0.5)]]", "{text:?}");
    }
    assert_eq!(Grammar::parse("n = 2\naxiom: F", &Default::default()).unwrap().steps, 2);
}

#[test]
fn faults_are_refused_with_their_place_or_their_limit() {
    let deep = format!("axiom: F({}1{})", "(".repeat(5000), ")".repeat(5000));
    for (text, wanted) in [
        ("axiom: F\nF -> F[+F", "line 2, column 7: this `[` is never closed"),
        ("axiom: F]", "line 1, column 9: this `]` closes no `[`"),
        ("axiom: A(0)\nA(x) -> F F(1 / x)", "line 2, column 11: this divides by zero"),
        ("axiom: F(lenght)", "line 1, column 10: `lenght` is not defined"),
        ("axiom: F\nleaf = square", "line 2, column 8: leaf must be one of"),
        ("axiom: F\nF F", "line 2, column 1: this is neither"),
        ("F -> FF", "there is no axiom"),
        ("axiom: X", "draws nothing"),
        ("steps = 60\naxiom: F\nF -> FF", "4000000 symbols, which is the limit"),
        ("steps = 60\naxiom: F\nF -> FF\nA < F -> F", "which is the limit"),
        ("steps = 2000\naxiom: A\nA -> F[A]", "nest more than 1000 deep"),
        ("steps = 60\naxiom: A(50)\nA(n) : n > 0 -> A(n-1)A(n-1)\nA(n) ->", "operations, which is the limit"),
        ("steps = 99999\naxiom: F", "the largest that can is 2000"),
        (&deep, "at most 200 terms"),
    ] {
        let error = plant::grow(&Recipe { text: text.into(), ..Recipe::default() }).unwrap_err().to_string();
        assert!(error.contains(wanted), "{error}");
    }
}

#[test]
fn grammars_read_as_books_and_web_pages_print_them() {
    let plain = "n = 3\nangle = 30\naxiom: X\nX -> F[-X][+X]F-X\nF -> FF";
    let read = |text: &str| {
        let grammar =
            Grammar::parse(text, &Default::default()).unwrap_or_else(|error| panic!("{text}: {error}"));
        (grammar.derive(0).unwrap().to_string(), grammar.params.find("angle").unwrap().value)
    };
    for printed in [
        "variables : X F\nconstants : + − [ ]\nstart : X\nrules : (X → F[−X][+X]F−X), (F → FF)\nangle : 30°\nn = 3",
        "n=3, δ=30°\nX\nX→F[−X][+X]F−X\nF→FF",
        "n=3,δ=30◦\nω : X\np1 : X → F[−X][+X]F−X\np2 : F → FF",
        "n = 3  δ = 30; axiom = X\nX=F[-X][+X]F-X; F=FF;",
        "Axiom X\nAngle 30\nGenerations: 3\nProduction rules:\n  X = F[-X][+X]F-X\n  F = FF",
        "Axiom: X\nRule 1: X --> F[-X][+X]F-X\nRule 2: F=FF\nangle: 30 degrees\nsteps: 3",
        "/* A weed,\n   after the book */\n#define n 3\n#define turn 15 /* half */\n#angle = 9\n// Twice that\nangle = 2 * turn\nw: X\nX -> F[-X][+X]/* apex */F-X\n#F -> F\np : F -> FF",
    ] {
        assert_eq!(read(printed), read(plain), "{printed}");
    }
    assert_eq!(
        read("variables : 0, 1\nconstants: [, ]\naxiom : 0\nrules : (1 → 11), (0 → 1[0]0)\nn = 2").0,
        "11[1[0]0]1[0]0"
    );
    assert_eq!(word("axiom: a\na=ab\nb=a", 4, 0), "abaababa");
    assert_eq!(word("#define r 0.5 /* shrink */\nω : A(8)\np1 : A(l) : * → A(l*r)", 2, 0), "A(2)");
    assert_eq!(word("axiom: A(1)\nA(x)=A(x+1)", 2, 0), "A(3)");
    // Those names are still free for parameters.
    let own_names = "generations = 2 #(was 4)\nIterations = 3\nIgnore = 4\naxiom: A\nA -> F(generations, Iterations, Ignore +\n  angle * 0)A";
    assert_eq!(read(own_names).0, "F(2,3,4)".repeat(5) + "A");
    assert_eq!(word("start = 2\nw = 3\nrules = 4\nF = 5\naxiom: F(start, w, rules, F)", 0, 0), "F(2,3,4,5)");
}

#[test]
fn ignore_is_the_same_as_a_directive() {
    let grown = |line: &str| word(&format!("{line}\naxiom: B+A+A+A\nB < A -> B\nB -> F"), 4, 0);
    assert_eq!(grown("ignore: +"), "F+F+F+F");
    for directive in ["#ignore: +", "#ignore : +-", "#ignore +"] {
        assert_eq!(grown(directive), "F+F+F+F", "{directive}");
    }
    assert_eq!(grown("# ignore: +"), "F+A+A+A");
}

#[test]
fn an_unknown_directive_or_a_mistyped_setting_is_an_error() {
    for (line, cause) in [
        ("#include K", "line 2, column 1: withy does not know `#include`"),
        ("#consider: F", "`#consider`"),
        ("#define f(x) 2x", "a name and a number"),
        ("#define L [&F]", "line 2"),
        ("/* open", "never closed"),
        ("F -> F#(2)F", "no symbol `#`"),
        ("r = lenght * 2", "`lenght` is not defined"),
        ("R = 1.4.5", "line 2"),
    ] {
        let error = Grammar::parse(&format!("axiom: F\n{line}"), &Default::default()).unwrap_err();
        crate::desk::assert_says(&error.to_string(), cause);
    }
}

#[test]
fn a_chance_may_stand_at_the_arrow() {
    let grown =
        |rules: &str| (0..20).map(|seed| word(&format!("axiom: F\n{rules}"), 3, seed)).collect::<Vec<_>>();
    let wanted = grown("F -> F[+F] (0.2)\nF -> F-F (0.8)");
    assert_eq!(grown("p1 : F →(.2) F[+F]\np2 : F →(.8) F-F"), wanted);
    assert_eq!(grown("p1 : F .2→ F[+F]\np2 : F 0.8 → F-F"), wanted);
}

#[test]
fn other_symbols_draw_if_the_grammar_says_so_and_an_unused_name_is_noticed() {
    let grown = |text: &str| {
        plant::grow(&Recipe { text: text.into(), ..Recipe::default() })
            .map(|own| own.rig.mesh.positions.clone())
    };
    let digits = "n = 3\naxiom: 0\n1 -> 11\n0 -> 1[+0]-0\n";
    crate::desk::assert_says(&grown(digits).unwrap_err().to_string(), "`draw: A B`");
    assert_eq!(
        grown(&format!("{digits}draw: 0, 1")).unwrap().len(),
        grown("n = 3\naxiom: G\ndraw: G\nF -> FF\nG -> F[+G]-G").unwrap().len()
    );
    let unused = |text: &str| Grammar::parse(text, &Default::default()).unwrap().unused;
    assert_eq!(unused("angel = 45\nn = 2\nx = 3\naxiom: F(2x)"), ["angel"]);
    assert!(plant::SPECIES.iter().all(|species| unused(species.1).is_empty()));
}

#[test]
fn an_f_with_a_subscript_is_one_symbol_that_draws() {
    let lettered = "n=4, δ=90°\ndraw: L R\nL\nL → L+R+\nR → −L−R";
    let shape = |text: &str| {
        let mesh = plant::grow(&Recipe { text: text.into(), ..Recipe::default() }).unwrap().rig.mesh.clone();
        (mesh.triangles.len(), mesh.bounds())
    };
    for printed in [
        "n=4, δ=90°\nFl\nFl → Fl+Fr+\nFr → −Fl−Fr",
        "n=4, δ=90°\nω : F_l\np1 : F_l → F_l+F_r+\np2 : F_r → −F_l−F_r",
    ] {
        assert_eq!(shape(printed), shape(lettered), "{printed}");
    }
    assert_eq!(word("axiom: FlFa\nFl -> Fll\na -> b\nF -> G", 1, 0), "ⓛlGb");
    assert_eq!(word("#ignore: F\naxiom: BFlA\nFl -> Fl\nB < A -> C", 1, 0), "BⓛC");
}
