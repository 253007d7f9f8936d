//! The expected answers are worked out by hand from ND4J's rules.

use ndpress::planner::{can_do_op_directly, choose_element_wise_dimension, tensor_stats};
use ndpress::{Array, Order};

use crate::numbered;

fn example(name: char) -> Array {
    let (shape, strides, offset, buffer_len): (&[usize], &[isize], _, _) = match name {
        'A' => (&[3, 4], &[4, 1], 0, 12),
        'B' => (&[3, 4], &[1, 3], 0, 12),
        'C' => (&[3, 4], &[4, 1], 8, 24),
        'D' => (&[3, 4], &[6, 1], 1, 18),
        'E' => (&[3, 4], &[8, 2], 0, 24),
        'F' => (&[3, 1], &[4, 1], 2, 12),
        'G' => (&[1, 12], &[1, 1], 0, 12),
        'H' => (&[2, 3, 4], &[12, 4, 1], 0, 24),
        'I' => (&[2, 3, 4], &[1, 2, 6], 0, 24),
        'J' => (&[3, 77, 10], &[1, 30, 3], 0, 2310),
        'K' => (&[100, 10], &[10, 1], 0, 1000),
        'L' => (&[101, 10], &[10, 1], 0, 1010),
        'M' => (&[5, 4, 1], &[4, 1, 1], 0, 20),
        'N' => (&[5, 1, 4], &[8, 1, 2], 0, 40),
        _ => (&[5, 4], &[4, 1], 0, 20),
    };
    numbered(shape, strides, offset, if "BI".contains(name) { Order::F } else { Order::C }, buffer_len)
}

#[test]
fn flat_loops_and_dimensions_follow_the_safe_rules() {
    let direct = ["A1", "B0", "C1", "F0", "G1", "H2", "I0", "K1", "L0", "M1", "O1", "AC1", "AAC1"];
    let indirect = ["D1", "E1", "J1", "N0", "AB1", "AD1", "EE1", "HI1", "GD1", "DG1", "AO1", "AAB1"];
    for case in direct.iter().chain(&indirect) {
        let (names, dimension) = case.split_at(case.len() - 1);
        let arrays: Vec<_> = names.chars().map(example).collect();
        let arrays: Vec<_> = arrays.iter().collect();
        assert_eq!(can_do_op_directly(&arrays).unwrap(), direct.contains(case), "{names}");
        assert_eq!(choose_element_wise_dimension(&arrays).unwrap().to_string(), dimension, "{names}");
    }
}

#[test]
fn element_wise_strides_are_recomputed() {
    let strides: Vec<_> =
        "ABCDEFGHIJKLMNO".chars().map(|name| example(name).layout().element_wise_stride().unwrap_or(0)).collect();
    assert_eq!(strides, [1, 1, 1, 0, 2, 4, 1, 1, 1, 0, 1, 1, 1, 2, 1]);
    let reversed = numbered(&[4], &[-1], 3, Order::C, 4);
    assert_eq!(reversed.layout().element_wise_stride(), Some(-1));
    assert!(!can_do_op_directly(&[&reversed]).unwrap());
}

#[test]
fn uneven_tensors_have_no_separation() {
    let cases: [(_, _, _, _, _, &[usize]); 8] = [
        ('A', 0, Some(1), 3, 4, &[0, 1, 2, 3]),
        ('A', 1, Some(4), 4, 1, &[0, 4, 8]),
        ('B', 1, Some(1), 4, 3, &[0, 1, 2]),
        ('D', 1, Some(6), 4, 1, &[1, 7, 13]),
        ('F', 0, None, 3, 4, &[2]),
        ('H', 2, Some(4), 4, 1, &[0, 4, 8, 12, 16, 20]),
        ('H', 1, None, 3, 4, &[0, 1, 2, 3, 12, 13, 14, 15]),
        ('I', 0, None, 2, 1, &[0, 6, 12, 18, 2, 8, 14, 20, 4, 10, 16, 22]),
    ];
    for (name, dimension, separation, length, stride, starts) in cases {
        let (array, stats) = (example(name), tensor_stats(&example(name), dimension).unwrap());
        let found =
            (stats.first_offset, stats.separation, stats.tensor_count, stats.tensor_length, stats.element_wise_stride);
        assert_eq!(found, (starts[0], separation, starts.len(), length, Some(stride)), "{name}, {dimension}");
        let start = |index| array.tensor_along(index, &[dimension]).unwrap().layout().offset();
        assert_eq!((0..starts.len()).map(start).collect::<Vec<_>>(), starts);
    }
}

#[test]
fn views_of_one_buffer_must_be_identical_or_disjoint() {
    let (vector, matrix) = (numbered(&[12], &[1], 0, Order::C, 12), example('A'));
    let direct = |a: &Array, b: &Array| can_do_op_directly(&[a, b]).unwrap();
    let run = |start| vector.slice(0, start, 4, 1).unwrap();
    assert!(direct(&run(0), &run(0)) && direct(&run(0), &run(4)) && !direct(&run(0), &run(3)));
    let column = |index| matrix.tensor_along(index, &[0]).unwrap();
    assert!(direct(&column(0), &column(1)));
    assert!(!direct(&column(0).slice(0, 0, 2, 1).unwrap(), &column(0).slice(0, 1, 2, 1).unwrap()));
}
