use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use rocprof_oracle_formats::sample::Sample;
use rocprof_oracle_formats::write::{Options, write_run};
use rocprof_oracle_formats::{Category, Event, Format, Name, TrackSample, read};
use tempfile::tempdir;

use crate::everything;

type Outline = (Category, Option<Name>, Option<u64>, Option<u64>);

fn outline(events: impl IntoIterator<Item = Event>) -> Vec<Outline> {
    let mut outline: Vec<_> =
        events.into_iter().map(|it| (it.category, it.name, it.start, it.end)).collect();
    outline.sort();
    outline
}

fn read_back(files: &[PathBuf], format: Format) -> Vec<Event> {
    let mut events = Vec::new();
    for file in files {
        let contents = read(file, format, &mut |event: &Event| events.push(event.clone()));
        assert_eq!(contents.faults, [], "{format}");
    }
    events
}

fn write(folder: &Path, format: Format, events: &[Event]) -> Vec<PathBuf> {
    write_run(folder, &Options::new(&[format]), &everything(1).process(), events.to_vec()).unwrap()
}

fn first(category: Category) -> Event {
    everything(1).events().find(|event| event.category == category).unwrap()
}

#[test]
fn a_plain_step_has_the_stated_number_of_records() {
    let sample = Sample::new(1);
    assert_eq!(sample.events().count() as u64, sample.steps * Sample::RECORDS_PER_STEP);
}

proptest! {
    #![proptest_config(rocprof_oracle_testkit::seeded(12))]

    #[test]
    fn any_text_and_any_overlap_comes_back_from_every_format(
        records in prop::collection::vec((any::<bool>(), "[a'\"=,;\\\\\r\n\té-]{0,4}", 0..30u64, 0..12u64), 1..25),
    ) {
        let [marker, kernel] = [Category::MarkerApi, Category::KernelDispatch].map(first);
        let mut events = Vec::new();
        for ((is_kernel, text, start, length), id) in records.into_iter().zip(1..) {
            let mut event = if is_kernel { kernel.clone() } else { marker.clone() };
            if is_kernel {
                event.dispatch_id = Some(id);
            } else {
                (event.name, event.operation) = (Some(text.into()), Some("roctxProcessRangeA".into()));
            }
            (event.correlation, event.start, event.end) = (Some(id), Some(start), Some(start + length));
            events.push(event);
        }
        for &format in Format::ALL {
            let folder = tempdir()?;
            let read = read_back(&write(folder.path(), format, &events), format);
            prop_assert_eq!(outline(read), outline(events.clone()), "{}", format);
        }
    }
}

#[test]
fn otf2_files_of_several_chunks_come_back() {
    let call = first(Category::HipApi);
    let events: Vec<_> = (0..40_000)
        .map(|index| {
            let mut event = call.clone();
            let length = if index < 20 { 300_000 } else { 1 };
            event.name = Some(format!("{}{}", index % 100, "x".repeat(length)).into());
            (event.start, event.end) = (Some(index * 10), Some(index * 10 + 5));
            event
        })
        .collect();
    let folder = tempdir().unwrap();
    let files = write(folder.path(), Format::Otf2, &events);
    assert!(fs::metadata(folder.path().join("70000_results/0.evt")).unwrap().len() > 1 << 20);
    assert!(fs::metadata(folder.path().join("70000_results.def")).unwrap().len() > 4 << 20);
    assert!(outline(read_back(&files, Format::Otf2)) == outline(events));
}

#[test]
fn counters_find_their_kernel_whichever_comes_first() {
    let [kernel, counters] = [Category::KernelDispatch, Category::CounterCollection].map(first);
    let orders = [vec![&kernel, &counters], vec![&counters, &kernel], vec![&counters]];
    for order in orders {
        let (folder, events) = (tempdir().unwrap(), order.into_iter().cloned().collect::<Vec<_>>());
        let read = read_back(&write(folder.path(), Format::Rocpd, &events), Format::Rocpd);
        assert_eq!(read.iter().map(|event| event.counters.len()).sum::<usize>(), 6);
        assert_eq!(outline(read), outline([kernel.clone(), counters.clone()]));
    }
}

#[test]
fn a_free_gives_back_the_latest_size_of_its_address() {
    struct Levels(Vec<f64>);
    impl rocprof_oracle_formats::Sink for Levels {
        fn event(&mut self, _: &Event) {}

        fn track_sample(&mut self, sample: &TrackSample) {
            self.0.push(sample.value);
        }
    }
    let operations = [("ALLOCATE", 4096), ("FREE", 0), ("ALLOCATE", 1024), ("FREE", 0)];
    let events: Vec<_> = operations
        .into_iter()
        .zip(1..)
        .map(|((operation, bytes), time)| {
            let mut event = first(Category::MemoryAllocation);
            (event.name, event.bytes) =
                (Some(format!("MEMORY_ALLOCATION_{operation}").into()), Some(bytes));
            (event.start, event.end) = (Some(time), Some(time));
            event
        })
        .collect();
    let (folder, mut levels) = (tempdir().unwrap(), Levels(Vec::new()));
    read(&write(folder.path(), Format::Perfetto, &events)[0], Format::Perfetto, &mut levels);
    assert_eq!(levels.0, [4.0, 0.0, 1.0, 0.0]);
}

#[test]
fn a_record_that_one_format_refuses_leaves_no_file_of_any() {
    let mut kernel = first(Category::KernelDispatch);
    std::mem::swap(&mut kernel.start, &mut kernel.end);
    let (folder, sample) = (tempdir().unwrap(), Sample::new(1));
    let events = sample.events().chain([kernel]);
    let error =
        write_run(folder.path(), &Options::default(), &sample.process(), events).unwrap_err();
    assert!(error.to_string().contains("ends before it starts"), "{error}");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
