//! Long waits and changes of the clocks, through the runner on a clock that the test moves.

use agent::{End, Event, Host, Options, Orders, Runner, Settings, Stay, Turn, Work};
use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use platform::Clock;
use serde_json::{Value, json};
use store::Role;
use testkit::{MODEL, Mock, calls, says};
use transcript::Mode;

/// Parks at `start` in New York, moves the clock to a second before `end` and then to `end`, and
/// gives the wake that the model got.
fn wake_of(park: Value, start: &str, end: &str) -> Result<String, Box<dyn std::error::Error>> {
    let (model, folder) = (Mock::new([calls("park", park), says("Done")]), tempfile::tempdir()?);
    let (directory, end) = (folder.path(), end.parse::<Timestamp>()?);
    let variables = [
        ("CHATCLI_HOME", "home"),
        ("CHATCLI_PROVIDER", "anthropic"),
        ("ANTHROPIC_BASE_URL", model.url()),
    ];
    let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned()));
    let settings = Settings::load(variables.into(), directory)?;
    let (zone, clock) =
        (TimeZone::posix("EST5EDT,M3.2.0,M11.1.0")?, Clock::stopped_at(start.parse()?));
    let host = Host::start(Role::Run, settings, zone, clock.clone())?;

    let move_the_clock = async |mut turn: Turn| {
        while !matches!(turn.next().await, Event::Parked(_)) {}
        clock.set(end - SignedDuration::from_secs(1));
        // The timekeeper has its round before this goes on.
        tokio::task::yield_now().await;
        assert_eq!(host.ownership().parks()?.len(), 1, "it woke early");
        clock.set(end);
        loop {
            if let Event::Ended(end) = turn.next().await {
                return end;
            }
        }
    };
    let task = async {
        let choice = host.settings.choose_model(None, Some(MODEL), directory).await?;
        let (mode, allow) = (Mode::Agent, Vec::new());
        let orders = Orders {
            directory: directory.into(),
            mode,
            choice,
            yes: false,
            allow,
            scope: transcript::Scope::default(),
            max_turns: 2,
            caps: transcript::Caps::default(),
            protocol: None,
            worktree: false,
        };
        let options = Options { stay: Stay::UntilDone, format_notice: |_| String::new() };
        let (runner, work) = (Runner::new(&host, options), Work::Prompt("Wait".into(), &orders));
        let mut conversation = host.conversations().begin(directory)?;
        runner.run(runner.lend(&mut conversation, work, move_the_clock)).await??
    };
    let end = tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(task)?;
    assert!(matches!(end, End::Done));
    Ok(model.last_request().last_result())
}

#[test]
fn a_wait_of_fourteen_days_ends_on_the_second() {
    let park = json!({"mode": "delay", "duration": "14d"});
    let wake = wake_of(park, "2026-05-04T12:00:00Z", "2026-05-18T12:00:00Z").unwrap();
    assert!(wake.contains("outcome: elapsed\nwaited: 14d\n"), "{wake}");
}

#[test]
fn a_time_of_day_holds_across_a_change_of_the_clocks() {
    for (when, start, end, waited) in [
        ("09:00", "2026-03-07T12:00:00-05:00", "2026-03-08T09:00:00-04:00", "20h"),
        ("02:30", "2026-03-07T12:00:00-05:00", "2026-03-08T03:00:00-04:00", "14h"),
        ("09:00", "2026-10-31T12:00:00-04:00", "2026-11-01T09:00:00-05:00", "22h"),
    ] {
        let wake = wake_of(json!({"mode": "until", "when": when}), start, end).unwrap();
        assert!(wake.contains(&format!("waited: {waited}\nnow: {end}")), "{wake}");
    }
}
