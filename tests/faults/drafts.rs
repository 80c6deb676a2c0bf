//! Clearing up after a crash must not harm a writer that lives.

use std::{fs, io::Write, thread};

use platform::file::{create, replace_private};

#[test]
fn writers_in_one_folder_never_take_each_others_drafts() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(".chatcli-draft-0"), "abandoned").unwrap();
    thread::scope(|scope| {
        for name in ["a", "b", "c", "d"] {
            let path = folder.path().join(name);
            scope.spawn(move || {
                for _ in 0..50 {
                    replace_private(&path, |out| out.write_all(name.as_bytes())).unwrap();
                    assert_eq!(fs::read_to_string(&path).unwrap(), name);
                }
            });
        }
    });
    assert!(create(&folder.path().join("a"), |file| file.write_all(b"other")).is_err());
    assert_eq!(fs::read_to_string(folder.path().join("a")).unwrap(), "a");
    assert_eq!(folder.path().read_dir().unwrap().count(), 4);
}
