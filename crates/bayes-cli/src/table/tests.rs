use std::io::Cursor;

use proptest::prelude::*;

use super::*;

fn open<'a>(inputs: &'a Inputs, bytes: &[u8], pick: Option<usize>) -> Outcome<Table<'a>> {
    Table::new(inputs, "t.csv".into(), Box::new(Cursor::new(bytes.to_vec())), pick)
}

fn read_with(format: Format, bytes: &[u8], column: &str) -> Result<Vec<f64>, String> {
    let inputs = Inputs::new(format);
    let read = || {
        let table = open(&inputs, bytes, None)?;
        let column = table.column(column)?;
        Ok(table.numbers(&[column])?.remove(0))
    };
    read().map_err(|failure: Failure| failure.to_string())
}

fn read(text: &str, column: &str) -> Result<Vec<f64>, String> {
    read_with(Format::default(), text.as_bytes(), column)
}

#[test]
fn every_way_of_saving_a_table_gives_the_same_numbers() {
    for text in [
        "site,y\na,1.5\nb,-2\nc,3.25\n",
        "site,Y \r\na,1.5\r\n\r\nb,-2\r\nc,3.25",
        "site,y\ra,1.5\rb,-2\rc,3.25\r",
        "site;y\na;1,5\nb;-2\nc;3,25\n;\n;\n",
        "sep=;\nsite;y;\na;1,5;\nb;-2;\nc;3,25;\n",
        "site\ty\nNew York\t1.5\nb\t-2\nc\t3.25\n",
        "site\t\ty\na\t1.5\nb\t\t\t-2\nc\t3.25\n",
        "  site     y\n     a   1.5\n     b    -2\n     c  3.25\n",
        "site        y\nNew York  1.5\nb          -2\nc        3.25\n",
        "x     z      y\n1     4    1.5\n2           -2\n3     6   3.25\n",
        "site y\na 1,5\nb -2\nc 3,25\n",
        "# trial\n# site y\na 1.5 # first\nb -2\n# later\nc 3.25\n",
        "# x [cm]  y [s]\n1 1.5\n2 -2\n3 3.25\n",
        "Spring trial, 2020\n\nsite,x,y\na,1,1.5\nb,1,-2\nc,1,3.25\n",
        "Spring trial,\n,\nsite,y\na,1.5\nb,-2\nc,3.25\n",
        "Run,12\nTemperature,20\n\nx,y\n1,1.5\n2,-2\n3,3.25\n",
        "Trial, in spring\nx,y\n1,1.5\n2,-2\n3,3.25\n",
        "A title\n# x z y\n1 1 1.5\n2 1 -2\n3 1 3.25\n",
        "Spring trial\nx y\n1 1.5\n2 -2\n3 3.25\n",
        "Some prose, with 1 number.\nData:  y  x\n 1.5 1\n -2 2\n 3.25 3\n",
        "site,y\n,cm\na,1.5\nb,-2\nc,3.25\n",
        "\"site\", \"y\"\n\"a, \"\"b\"\"\", \"1.5\"\n\"two\nlines\", -2\n5\" pipe, 3.25\n",
        "\"x\" \"y\"\n\"1\" 7 1.5\n\"2\" 8 -2\n\"3\" 9 3.25\n",
        "| site | y |\n|---|---|\n| a | 1.5 |\n| b | -2 |\n| c | 3.25 |\n",
        "y,note\n1.5,odd\n-2\n3.25,\n",
        "y\n1,5\n-2\n3,25\n",
        "Run 12\ny\n0.15D1\n\u{2212}2\n+3.25\n",
        "site,y\na,1.5\nb,-2\nc,3.25\nTotal,2.75\n",
        "x,y\n1,1.5\n2,-2\n3,3.25\nSum,2.75\n",
        "site,y\na,1.5\nb,-2\nc,3.25\n\nSource: lab book\n",
    ] {
        assert_eq!(read(text, "y"), Ok(vec![1.5, -2.0, 3.25]), "{text:?}");
    }
}

#[test]
fn a_table_without_a_header_keeps_its_first_row() {
    for text in ["a,1\nb,2\n", "A title\n0.7,1\n8,2\n", "7 1\n8 2\n", "A long title\n7 1\n8 2\n"] {
        assert_eq!(read(text, "2"), Ok(vec![1.0, 2.0]), "{text:?}");
    }
}

#[test]
fn a_fault_is_reported_with_its_line() {
    for (text, column, wanted) in [
        ("x,y\n1,2\n\n# c\n3,oops\n", "y", "line 5, column `y`: `oops`"),
        ("s,y\r\n\"a\r\nb\",2\r\nc,\r\n", "y", "line 4, column `y`: the cell is empty"),
        ("s,y\na,oops\nb,2\nc,3\n", "y", "line 2, column `y`"),
        ("y\nabout 1.5\n2\n3\n", "1", "line 2, column `y`"),
        ("y\n#N/A\n2\n3\n", "y", "line 2, column `y`"),
        ("NA\n2\n3\n", "1", "line 1, column 1"),
        ("1,oops\n2,3\n4,5\n", "2", "line 1, column 2"),
        ("x,y\n1,inf\n2,3\n", "y", "line 2"),
        ("x,y,z\n1,2,3\n1,3\n4,5,6\n", "y", "line 3: the row ends before column `z`"),
        ("x,y\n1,5,2,5\n2,5,3,5\n", "y", "line 2: the row has 4 cells"),
        ("x\ty\n1\t1,234\n2\t987\n", "y", "--decimal"),
        ("x;y\n1,5;1.234\n2,5;987\n", "y", "--decimal"),
        ("s,y\na,1\nb,2\nc,4\nAverage,2.33\n", "y", "line 5: this looks like a summary"),
        ("a,b\n1,2\n3,4\n\nx,y,z\n1,2,3\n4,5,6\n", "2", "t.csv#1"),
        ("s,y\na,1\nb,2\n\nc,oops\n", "y", "line 5"),
        ("y,Y,y\n1,2,3\n", "y", "columns 1 and 3"),
        ("x,y\n", "y", "no rows"),
        ("", "y", "empty"),
    ] {
        let message = read(text, column).expect_err(text);
        assert!(message.contains(wanted), "{text:?}: {message}");
    }
}

#[test]
fn stated_options_settle_what_is_ambiguous() {
    let decimal = |mark| Format { decimal: Some(mark), ..Format::default() };
    let text = b"x\ty\n1\t1,234\n2\t987\n";
    assert_eq!(read_with(decimal(Mark::Point), text, "y"), Ok(vec![1234.0, 987.0]));
    assert_eq!(read_with(decimal(Mark::Comma), text, "y"), Ok(vec![1.234, 987.0]));
    let header = Format { header: Some(2), ..Format::default() };
    assert_eq!(read_with(header, b"title\n10,20\n1,2\n", "20"), Ok(vec![2.0]));
    assert_eq!(read("site,2019,2020\na,3,4\n", "2020"), Ok(vec![4.0]));
    assert_eq!(read("x;y\n1;1.234,5\n2;1\u{a0}000\n", "y"), Ok(vec![1234.5, 1000.0]));
}

#[test]
fn dropped_rows_are_counted() {
    let inputs = Inputs::new(Format { drop_missing: true, ..Format::default() });
    let table = open(&inputs, b"x,y\n1,2\nNA,3\n4,\n5\n6,7\n", None).unwrap();
    assert_eq!(table.numbers(&[Column(0), Column(1)]).unwrap(), [[1.0, 6.0], [2.0, 7.0]]);
    assert_eq!(inputs.log().warnings, ["t.csv: skipped 3 rows with a missing value"]);
}

#[test]
fn labels_survive_any_encoding() {
    let text = "site,y\nZürich,1\nGenève,2\nZürich,3\nMálaga,4\n";
    let utf16 = [0xff, 0xfe].into_iter().chain(text.encode_utf16().flat_map(u16::to_le_bytes));
    let windows = encoding_rs::WINDOWS_1252.encode(text).0.into_owned();
    let decomposed =
        format!("\u{feff}{}", text.replace("ü", "u\u{308}").replacen("u\u{308}", "ü", 1));
    for bytes in [utf16.collect(), windows, decomposed.into_bytes()] {
        let (inputs, mut seen) = (Inputs::default(), Vec::new());
        let table = open(&inputs, &bytes, None).unwrap();
        let fields = [table.column("site").unwrap().labels()];
        let read = table.read(&fields, |row| {
            seen.push(row.label(0));
            Ok(())
        });
        assert_eq!(read.unwrap().labels[0], ["Zürich", "Genève", "Málaga"]);
        assert_eq!(seen, [0, 1, 0, 2]);
    }
}

#[test]
fn labels_that_may_be_slips_are_refused_unless_they_are_meant() {
    let labels = |text: &str, exact_labels| {
        let inputs = Inputs::new(Format { exact_labels, ..Format::default() });
        let read = open(&inputs, text.as_bytes(), None)?.read(&[Column(0).labels()], |_| Ok(()));
        read.map(|read| read.labels[0].len())
    };
    for text in ["s,y\nAa,1\naa,2\n", "s,y\nEU,1\nNA,2\n"] {
        assert!(labels(text, false).unwrap_err().to_string().contains("--exact-labels"));
        assert_eq!(labels(text, true).unwrap(), 2);
    }
}

#[test]
fn one_of_several_tables_can_be_picked() {
    let text = b"#: name: a\nx,y\n1,2\n3,4\n\n#: name: b\nx,z,e\n5,6,1\n7,oops,1\n\n#: c\nx\n9\n";
    let inputs = Inputs::default();
    let matrix = |pick| open(&inputs, text, Some(pick))?.matrix();
    assert_eq!(matrix(1).unwrap(), [[1.0, 2.0], [3.0, 4.0]]);
    assert!(matrix(2).unwrap_err().to_string().contains("line 9, column `z`"));
    assert_eq!(matrix(3).unwrap(), [[9.0]]);
    assert!(matrix(4).unwrap_err().to_string().contains("last table is number 3"));
}

#[test]
fn empty_cells_end_the_shorter_column() {
    let inputs = Inputs::default();
    let ragged = |text: &[u8]| {
        let mut lists = [Vec::new(), Vec::new()];
        let table = open(&inputs, text, None)?;
        table
            .read_ragged(&[Column(0), Column(1)], |at, value| lists[at].push(value))
            .map(|()| lists)
    };
    assert_eq!(ragged(b"a,b\n1,2\n,3\n,4\n").unwrap(), [vec![1.0], vec![2.0, 3.0, 4.0]]);
    assert_eq!(ragged(b"a,b\n1,2\n3\n4\n5\n6\n").unwrap()[1], [2.0]);
    assert!(ragged(b"a,b\n1,2\n,3\n4,5\n").unwrap_err().to_string().contains("line 3"));
}

#[test]
fn a_file_of_many_blocks_keeps_its_order_and_its_line_numbers() {
    let rows: String = (0..200_000).map(|i| format!("\"a\r\nb\",{i}\r\n")).collect();
    let numbers = read(&format!("s,y\r\n{rows}"), "y").unwrap();
    assert!(numbers.into_iter().eq((0..200_000).map(f64::from)));
    assert!(read(&format!("s,y\r\n{rows}c,oops"), "y").unwrap_err().contains("line 400002,"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        cases: 2000,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn numbers_come_back_exactly(
        rows in prop::collection::vec((-1e4..1e4, prop::num::f64::NORMAL), 1..6),
        separator in prop::sample::select(vec![",", ", ", ";", "\t", "  "]),
        end in prop::sample::select(vec!["\n", "\r\n", "\r"]),
        header in any::<bool>(),
    ) {
        let head = header.then(|| format!("x{separator}y{end}"));
        let lines = rows.iter().map(|(x, y)| format!("{x:?}{separator}{y:?}{end}"));
        let text: String = head.into_iter().chain(lines).collect();
        let text = if separator == ";" { text.replace('.', ",") } else { text };
        prop_assert_eq!(read(&text, "2"), Ok(rows.iter().map(|row| row.1).collect()));
    }

    #[test]
    fn any_text_gives_finite_numbers_or_a_message(text in "[0-9a,;.\t \n\n\r\"#|é(){}-]{0,40}") {
        match read(&text, "1") {
            Ok(numbers) => prop_assert!(numbers.iter().all(|number| number.is_finite())),
            Err(message) => prop_assert!(message.contains("t.csv")),
        }
    }
}
