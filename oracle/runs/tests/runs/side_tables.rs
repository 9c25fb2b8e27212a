//! Agents, code objects, symbols, counter definitions, the process, and the views of rocpd.

use std::fs;

use rocprof_oracle_findings::Rule;
use rocprof_oracle_formats::Format;
use rocprof_oracle_runs::rules;

use crate::lab::{Lab, edit_lines, small_sample};

fn lab() -> Lab {
    Lab::of(small_sample(), &[Format::Json, Format::Rocpd, Format::Csv])
}

/// Runs each statement on a fresh copy of one database.
fn assert_each_trips(lab: &Lab, cases: &[(&str, &Rule, &str)]) {
    let (database, sound) = (lab.file(".db"), fs::read(lab.file(".db")).unwrap());
    for (sql, rule, words) in cases {
        fs::write(&database, &sound).unwrap();
        lab.sql(sql).verdict().assert_trips(rule, &[words]);
    }
}

#[test]
fn each_table_of_the_database_is_compared_with_json() {
    let (error, warning) = (&rules::TABLE, &rules::TABLE_DETAIL);
    assert_each_trips(
        &lab(),
        &[
            (
                "UPDATE rocpd_info_agent@ SET name = 'gfx90a' WHERE id = 2",
                &rules::AGENT,
                "rocpd is the odd one out",
            ),
            (
                "UPDATE rocpd_info_agent@ SET extdata = '{}'",
                &rules::AGENT,
                "it is missing from rocpd",
            ),
            (
                "UPDATE rocpd_info_code_object@ SET load_size = 5",
                error,
                "load_size of code object 1",
            ),
            (
                "UPDATE rocpd_info_code_object@ SET uri = 'redacted'",
                warning,
                "uri of code object 1",
            ),
            (
                "UPDATE rocpd_info_kernel_symbol@ SET extdata = json_set(extdata, '$.sgpr_count', 3)",
                error,
                "sgpr_count of kernel 1",
            ),
            (
                "INSERT INTO rocpd_info_code_object@ (id, nid, pid, load_size) \
             SELECT 9, nid, pid, 1 FROM rocpd_info_code_object@ LIMIT 1",
                error,
                "code object 9 is only in rocpd",
            ),
            ("UPDATE rocpd_info_pmc@ SET block = 'XY'", error, "block of counter"),
            ("UPDATE rocpd_info_pmc@ SET symbol = 'XY'", warning, "symbol of counter"),
            ("UPDATE rocpd_info_process@ SET fini = fini + 1", error, "fini_time of the process"),
            ("UPDATE rocpd_info_node@ SET hostname = 'other'", warning, "node_hostname"),
        ],
    );
}

#[test]
fn a_property_that_this_version_does_not_know_is_compared() {
    let lab = lab();
    lab.replace(".json", r#""load_size""#, r#""next_year":{"x":1},"load_size""#);
    lab.verdict().assert_trips(&rules::TABLE_DETAIL, &["next_year_x", "missing from rocpd"]);
    let set = |x| {
        format!(
            "UPDATE rocpd_info_code_object@ SET extdata = json_set(extdata, '$.next_year.x', {x}) \
             WHERE id = 1"
        )
    };
    lab.sql(&set(1)).verdict().assert_clean();
    lab.sql(&set(2)).verdict().assert_trips(&rules::TABLE, &["json has 1; rocpd has 2"]);
}

#[test]
fn a_database_alone_is_compared_with_its_extdata() {
    let lab = Lab::of(small_sample(), &[Format::Rocpd]);
    lab.sql("UPDATE rocpd_info_code_object@ SET extdata = json_set(extdata, '$.size', 88)");
    lab.verdict().assert_clean();
    lab.sql("UPDATE rocpd_info_code_object@ SET load_size = 5 WHERE id = 1");
    lab.verdict().assert_trips(&rules::EXTDATA, &["the column has 5; extdata has 32768"]);
}

#[test]
fn agents_that_csv_repeats_or_loses_are_reported() {
    let lab = lab();
    let agents = lab.file("agent_info.csv");
    edit_lines(&agents, |lines| lines.push(lines[1].clone()));
    lab.verdict().assert_trips(&rules::AGENT, &["csv has node 0 2 times"]);
    edit_lines(&agents, |lines| lines.truncate(1));
    lab.verdict()
        .assert_trips(&rules::AGENT, &["csv is the odd one out", "only in json and rocpd"]);
    fs::remove_file(agents).unwrap();
    lab.verdict().assert_trips(&rules::MISSING_FILE, &["the agents"]);
}

#[test]
fn every_view_must_show_all_its_rows() {
    let lab = Lab::of(small_sample(), &[Format::Rocpd]);
    lab.sql(
        "INSERT INTO rocpd_arg@ (event_id, position, type, name, value) \
         SELECT event_id, 0, 'int', 'n', '1' FROM rocpd_region@",
    );
    lab.verdict().assert_clean();
    let replace = |view: &str, rows: &str| {
        format!(
            "CREATE TABLE kept AS SELECT * FROM {view}; DROP VIEW {view}; {rows}; \
             CREATE VIEW {view} AS SELECT * FROM kept"
        )
    };
    let lose_a_row = |view| replace(view, "DELETE FROM kept WHERE rowid = 1");
    let views =
        "processes threads code_objects pmc_info region_args events_args regions_and_samples";
    for view in views.split(' ') {
        let sound = fs::read(lab.file(".db")).unwrap();
        lab.sql(&lose_a_row(view)).verdict().assert_trips(&rules::HIDDEN_ROWS, &[view]);
        fs::write(lab.file(".db"), sound).unwrap();
    }
    assert_each_trips(
        &lab,
        &[
            (&lose_a_row("busy"), &rules::STATISTICS, "has work, and no row"),
            (&replace("top", "DELETE FROM kept"), &rules::HIDDEN_ROWS, "top is empty"),
            (
                &replace("kernels", "UPDATE kept SET grid_y = grid_x"),
                &rules::INCONSISTENT,
                "a wrong grid_y",
            ),
            ("DROP VIEW memory_allocations", &rules::HIDDEN_ROWS, "no view memory_allocations"),
        ],
    );
}
