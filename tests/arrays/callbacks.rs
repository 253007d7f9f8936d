//! Callbacks and users' codecs that touch the array of their call. A deadlock ends a test after a minute.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use ndpress::{Array, Codec, CodecKind, Coder, Context, DType, ErrorKind, Job, Order, Output, WriteOptions, Writer};

use crate::refused;

/// Enough for a writer to cut it into segments for the pool.
const LEN: usize = 2 << 20;

fn within_a_minute(test: impl FnOnce() + Send + 'static) {
    let (running, ended) = channel::<()>();
    let test = thread::spawn(move || {
        let _running = running;
        test();
    });
    assert_ne!(ended.recv_timeout(Duration::from_secs(60)), Err(std::sync::mpsc::RecvTimeoutError::Timeout));
    test.join().unwrap();
}

/// Copies its input, after it has run a closure.
struct Hooked(Box<dyn Fn() + Send + Sync>);

impl Codec for Hooked {
    fn name(&self) -> &str {
        "HOOKED"
    }

    fn kind(&self) -> CodecKind {
        CodecKind::Lossless
    }

    fn bound(&self, job: &Job<'_>) -> ndpress::Result<usize> {
        Ok(job.byte_len())
    }

    fn encode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> ndpress::Result<usize> {
        self.decode(job, src, dst).map(|()| src.len())
    }

    fn decode(&self, _: &Job<'_>, src: &[u8], dst: &mut [u8]) -> ndpress::Result<()> {
        self.0();
        dst.copy_from_slice(src);
        Ok(())
    }
}

fn hooked(context: &Context, hook: impl Fn() + Send + Sync + 'static) -> Coder {
    context.register(Hooked(Box::new(hook))).unwrap();
    context.codec("HOOKED").unwrap()
}

fn two_threads() -> Context {
    Context::new().with("threads", "2").unwrap()
}

fn array_and_view() -> (Array, Array) {
    let array = Array::zeros(DType::Float32, &[LEN], Order::C).unwrap();
    let view = array.slice(0, 5, 10, 1).unwrap();
    (array, view)
}

fn write(options: &WriteOptions, codec: Option<&Coder>, array: &Array) {
    let mut writer = Writer::with_options(Output::memory(), options).unwrap();
    writer.set_codec(codec).unwrap();
    writer.write("array", array).unwrap();
    writer.finish().unwrap();
}

/// Writes the array, and runs `callback` at the first report of progress.
fn write_with_callback(array: &Array, callback: impl FnOnce() + Send + 'static) {
    let callback = Arc::new(Mutex::new(Some(callback)));
    let pending = Arc::clone(&callback);
    let options = WriteOptions::new(&two_threads()).with_progress(move |progress| {
        if let Some(callback) = pending.lock().unwrap().take_if(|_| progress.done > 0) {
            callback();
        }
        ControlFlow::Continue(())
    });
    write(&options, None, array);
    assert!(callback.lock().unwrap().is_none());
}

fn is_worker() -> bool {
    thread::current().name().is_some_and(|name| name.starts_with("ndpress-"))
}

fn wait_until(flag: &AtomicBool) {
    while !flag.load(Ordering::SeqCst) {
        thread::sleep(Duration::from_millis(1));
    }
}

#[track_caller]
fn reads_but_cannot_write(view: &Array) {
    assert_eq!(view.to_vec::<f32>().unwrap(), [0.0; 10]);
    assert!(!view.is_compressed() && view.buffer().is_writable());
    view.pin().unwrap();
    refused(view.set(&[0], 1.0), ErrorKind::InvalidState, "in use");
    refused(view.assign(1.0), ErrorKind::InvalidState, "in use");
}

#[test]
fn a_progress_callback_reads_the_array_while_another_thread_waits_to_write() {
    within_a_minute(|| {
        let (array, view) = array_and_view();
        let (sender, setter) = channel();
        write_with_callback(&array, move || {
            let other = view.clone();
            sender.send(thread::spawn(move || other.set(&[0], 7.0))).unwrap();
            thread::sleep(Duration::from_millis(100));
            reads_but_cannot_write(&view);
            // The library cannot know that the callback waits for this thread.
            thread::spawn(move || view.get(&[0])).join().unwrap().unwrap();
        });
        setter.recv().unwrap().join().unwrap().unwrap();
        assert_eq!(array.get(&[5]).unwrap().to_f64(), 7.0);
    });
}

#[test]
fn a_codec_on_a_worker_reads_the_array_but_cannot_write_it() {
    within_a_minute(|| {
        let (context, (array, view)) = (two_threads(), array_and_view());
        let worker_is_done = AtomicBool::new(false);
        let codec = hooked(&context, move || {
            reads_but_cannot_write(&view);
            if is_worker() {
                worker_is_done.store(true, Ordering::SeqCst);
            }
            wait_until(&worker_is_done);
        });
        write(&WriteOptions::new(&context), Some(&codec), &array);
    });
}

#[test]
fn a_codec_cannot_read_the_array_that_it_replaces_or_decodes() {
    within_a_minute(|| {
        let (array, view) = array_and_view();
        let states = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&states);
        let codec = hooked(&two_threads(), move || {
            refused(view.get(&[0]), ErrorKind::InvalidState, "in use");
            refused(view.set(&[0], 1.0), ErrorKind::InvalidState, "in use");
            seen.lock().unwrap().push(view.is_compressed());
        });
        codec.compress_in_place(&array).unwrap();
        array.get(&[0]).unwrap();
        array.decompress_in_place().unwrap();
        codec.compress_in_place(&array).unwrap();
        array.set(&[0], 1.0).unwrap();
        assert_eq!(*states.lock().unwrap(), [false, true, false, true]);
    });
}

#[test]
fn of_two_callbacks_that_write_each_others_arrays_one_is_refused() {
    within_a_minute(|| {
        let pairs = [array_and_view(), array_and_view()];
        let both_are_called = Arc::new(std::sync::Barrier::new(2));
        let (sender, outcomes) = channel();
        thread::scope(|scope| {
            for own in 0..2 {
                let (array, other) = (&pairs[own].0, pairs[1 - own].1.clone());
                let (both_are_called, sender) = (Arc::clone(&both_are_called), sender.clone());
                scope.spawn(move || {
                    write_with_callback(array, move || {
                        both_are_called.wait();
                        sender.send(other.set(&[0], 1.0).map_err(|error| error.kind())).unwrap();
                    });
                });
            }
        });
        assert_eq!(outcomes.try_iter().collect::<Vec<_>>(), [Err(ErrorKind::InvalidState), Ok(())]);
    });
}

#[test]
fn calls_end_while_the_only_worker_is_stuck_in_another() {
    within_a_minute(|| {
        let context = two_threads();
        let worker_is_stuck = Arc::new(AtomicBool::new(false));
        let may_go_on = Arc::new(OnceLock::new());
        let (is_stuck, gate) = (Arc::clone(&worker_is_stuck), Arc::clone(&may_go_on));
        let codec = hooked(&context, move || {
            is_stuck.fetch_or(is_worker(), Ordering::SeqCst);
            gate.wait();
        });
        let options = WriteOptions::new(&context);
        thread::scope(|scope| {
            scope.spawn(|| write(&options, Some(&codec), &array_and_view().0));
            wait_until(&worker_is_stuck);
            let (array, _) = array_and_view();
            write(&options, None, &array);
            context.codec("EXACT").unwrap().compress_in_place(&array).unwrap();
            may_go_on.set(()).unwrap();
        });
    });
}
