//! `ndpress codecs`.

use ndpress::{Coder, DType};
use serde_json::{Value, json};

use crate::common::Common;
use crate::failure::Failure;
use crate::stdout;
use crate::table::Table;

pub fn run(as_json: bool, common: &Common) -> Result<(), Failure> {
    let coders = common.context()?.codecs();
    if as_json {
        return stdout::print(format_args!("{:#}", coders.iter().map(describe).collect::<Value>()));
    }
    let mut table = Table::new(&["codec", "kind", "what it stores, and its options"]);
    for coder in &coders {
        table.row([coder.name(), coder.kind().to_string(), coder.summary().to_owned()]);
        for option in coder.options() {
            let default = option.default.map_or_else(String::new, |default| format!(" [default: {default}]"));
            table.row([String::new(), String::new(), format!("  {}: {}{default}", option.key, option.help)]);
        }
    }
    stdout::print(table)
}

fn describe(coder: &Coder) -> Value {
    let options = coder
        .options()
        .into_iter()
        .map(|option| json!({"key": option.key, "default": option.default, "help": option.help}));
    let dtypes = DType::ALL.iter().filter(|&&dtype| coder.accepts(dtype)).map(|dtype| dtype.name());
    json!({
        "name": coder.name(),
        "kind": coder.kind().to_string(),
        "summary": coder.summary(),
        "dtypes": dtypes.collect::<Vec<_>>(),
        "options": options.collect::<Vec<_>>(),
    })
}
