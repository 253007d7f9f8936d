//! What a lossy codec for a whole file leaves exact.

use ndpress::format::Task;
use ndpress::{Array, Context, Output};

use crate::{memory, open, wave, written};

#[test]
fn an_optimizers_state_is_rounded_only_if_it_is_named() {
    let values = wave(&[1, 500]);
    let model = written("dl4j", |writer| {
        writer.set_metadata("configuration.json", "{}")?;
        writer.write_many(&[("coefficients", &values), ("updaterState", &values)])
    });
    let floats = |array: &Array| array.to_vec::<f32>().unwrap();
    let cases = [
        (("min_rank", "0"), [false, true]),
        (("rule", "updaterState=BFLOAT16"), [false, false]),
        (("only", "updaterState"), [true, false]),
    ];
    for ((key, value), expected) in cases {
        let task = Task::new(Context::global()).with("codec", "BFLOAT16").unwrap().with(key, value).unwrap();
        let report = task.compress(memory(&model), Output::memory()).unwrap();
        let says_so = report.warnings.iter().any(|warning| warning.contains("the optimizer's state is kept exact"));
        let reader = open(&report.output.unwrap()).unwrap();
        let exact = ["coefficients", "updaterState"].map(|name| floats(&reader.read(name).unwrap()) == floats(&values));
        assert_eq!((exact, says_so), (expected, expected[1]), "{key}={value}");
    }
}
