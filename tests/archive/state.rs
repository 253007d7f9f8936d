//! Nested state. The JSON here follows `docs/format-state.md`.

use ndpress::ErrorKind;
use ndpress::format::{Placement, STATE_KEY, State, StateTensor};
use ndpress::limits::MAX_STATE_DEPTH;

use crate::{open, refused, written};

const JSON: &str = concat!(
    r#"["dict",7,["tuple",null,true,["float","000000000000f07f"]],"seed",["int","000000000000000001"],"#,
    r#"["bytes","00ff"],["list",["tensor","a","numpy.ndarray",false],["tensor","b","torch.Tensor",true,3,16,[8,-4]]],"#,
    r#""device",["object","torch.device",null,"cuda",1]]"#
);

fn example() -> State {
    let text = |text: &str| State::Text(text.to_owned());
    let tensor = |name: &str, class: &str, requires_grad, placement| {
        State::Tensor(StateTensor::new(name, class, requires_grad, placement))
    };
    let placement = Placement::new(3, 16, &[8, -4]);
    let tensors = vec![tensor("a", "numpy.ndarray", false, None), tensor("b", "torch.Tensor", true, Some(placement))];
    let arguments = vec![text("cuda"), State::Int(1)];
    State::Dict(vec![
        (State::Int(7), State::Tuple(vec![State::None, State::Bool(true), State::Float(f64::INFINITY)])),
        (text("seed"), State::BigInt(vec![0, 0, 0, 0, 0, 0, 0, 0, 1])),
        (State::Bytes(vec![0, 255]), State::List(tensors)),
        (text("device"), State::Object { class: "torch.device".to_owned(), arguments, state: None }),
    ])
}

fn state_of(json: &str) -> ndpress::Result<Option<State>> {
    open(&written("ndp", |writer| writer.set_metadata(STATE_KEY, json)))?.state()
}

#[test]
fn state_has_the_documented_form() {
    assert_eq!(state_of(JSON).unwrap(), Some(example()));
    for format in ["ndp", "safetensors"] {
        let reader = open(&written(format, |writer| writer.set_state(&example()))).unwrap();
        assert_eq!(reader.metadata(), [(STATE_KEY.to_owned(), JSON.to_owned())]);
    }
    assert_eq!(open(&written("ndp", |_| Ok(()))).unwrap().state().unwrap(), None);
}

#[test]
fn nesting_is_limited_alike_for_writers_and_readers() {
    let nested = |depth| (0..depth).fold(State::None, |inner, _| State::List(vec![inner]));
    let file = written("ndp", |writer| {
        refused(writer.set_state(&nested(MAX_STATE_DEPTH + 1)), ErrorKind::Limit, "nested at most");
        writer.set_state(&nested(MAX_STATE_DEPTH))
    });
    assert_eq!(open(&file).unwrap().state().unwrap(), Some(nested(MAX_STATE_DEPTH)));
    let json = |depth| format!("{}null{}", r#"["list","#.repeat(depth), "]".repeat(depth));
    refused(state_of(&json(MAX_STATE_DEPTH + 1)), ErrorKind::Limit, "nested at most");
    refused(state_of(&json(100_000)), ErrorKind::Corrupt, "not valid JSON");
}

#[test]
fn malformed_state_is_refused() {
    for json in ["1.5", "{}", "[]", r#"["dict",1]"#, r#"["float","00"]"#, r#"["bytes","0g"]"#, r#"["tensor","a"]"#] {
        refused(state_of(json), ErrorKind::Corrupt, "malformed");
    }
    refused(state_of(r#"["range",1]"#), ErrorKind::Unsupported, "needs a newer ndpress");
}
