//! Long waits and changes of the clocks, through the runner on a clock that the test moves.

use std::path::Path;

use agent::{
    End, Event, Host, News, Options, Orders, Runner, Schedule, Settings, Stay, Template, Timing,
    Turn, Work,
};
use jiff::{SignedDuration, Timestamp, civil::date, tz::TimeZone};
use platform::Clock;
use serde_json::{Value, json};
use store::Role;
use testkit::{MODEL, Mock, calls, says};
use transcript::Mode;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

fn settings(model: &Mock, directory: &Path) -> agent::Result<Settings> {
    let variables = [
        ("CHATCLI_HOME", "home"),
        ("CHATCLI_PROVIDER", "anthropic"),
        ("ANTHROPIC_BASE_URL", model.url()),
    ];
    let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned()));
    Settings::load(variables.into(), directory)
}

async fn orders(host: &Host, directory: &Path) -> agent::Result<Orders> {
    Ok(Orders {
        directory: directory.into(),
        mode: Mode::Agent,
        choice: host.settings.choose_model(None, Some(MODEL), directory).await?,
        effort: None,
        yes: false,
        allow: Vec::new(),
        scope: transcript::Scope::default(),
        max_turns: 2,
        caps: transcript::Caps::default(),
        protocol: None,
        worktree: false,
    })
}

/// Parks at `start` in New York, moves the clock to a second before `end` and then to `end`, and
/// gives the wake that the model got.
fn wake_of(park: Value, start: &str, end: &str) -> Outcome<String> {
    let (model, folder) = (Mock::new([calls("park", park), says("Done")]), tempfile::tempdir()?);
    let (directory, end) = (folder.path(), end.parse::<Timestamp>()?);
    let settings = settings(&model, directory)?;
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
        let orders = orders(&host, directory).await?;
        let options = Options { stay: Stay::UntilDone, format_notice: |_| String::new() };
        let (runner, work) =
            (Runner::new(&host, options), Work::Prompt("Wait".into(), Vec::new(), &orders));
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

/// Has a daemon live through 2026 with one schedule, which was added at `added_at` or else at the
/// year's start. Gives the times at which it fired. The clock stops a second before each slot that
/// the schedule announces, and then on it.
fn firings(zone: &str, cron: &str, added_at: Option<Timestamp>) -> Outcome<Vec<Timestamp>> {
    let (model, folder) = (Mock::answering(|_| says("Done")), tempfile::tempdir()?);
    let (directory, zone) = (folder.path(), TimeZone::posix(zone)?);
    let (start, end) = (start_of(2026, &zone)?, start_of(2027, &zone)?);
    let clock = Clock::stopped_at(added_at.unwrap_or(start));
    let start_in =
        |role, zone| Host::start(role, settings(&model, directory)?, zone, clock.clone());
    let (user, daemon) = (start_in(Role::Run, zone)?, start_in(Role::Daemon, TimeZone::UTC)?);
    let options = Options { stay: Stay::UntilPause, format_notice: |_| String::new() };
    let runner = Runner::new(&daemon, options);
    runner.fire_schedules_until(Timestamp::MAX);

    let live_through_the_year = async {
        let task = Template::new(&user, "Report", &orders(&user, directory).await?)?;
        user.schedules().add(&Schedule::new(&user, "a", Timing::cron(cron)?, None, task)).await?;
        let (mut fired, mut updates) = (Vec::new(), runner.updates());
        clock.set(start);
        while daemon.schedules().has_due_by(start)? {
            _ = updates.changed().await;
        }
        while let Some(slot) = user.schedules().get("a")?.next_run().filter(|&slot| slot < end) {
            clock.set(slot - SignedDuration::from_secs(1));
            tokio::task::yield_now().await;
            assert_eq!(user.schedules().get("a")?.next_run(), Some(slot), "it fired early");
            clock.set(slot);
            let mut turn = loop {
                match runner.take_news() {
                    Some(News::Turn(turn)) => break turn,
                    Some(News::Warning(_)) => {}
                    None => _ = updates.changed().await,
                }
            };
            while !matches!(turn.next().await, Event::Ended(_)) {}
            fired.push(daemon.conversations().find(&turn.conversation)?.updated_at);
        }
        Ok::<_, agent::Error>(fired)
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let fired = runtime.block_on(runner.run(live_through_the_year))??;
    assert_eq!(model.request_count(), fired.len());
    Ok(fired)
}

/// The slots of 2026 that a schedule announces. To fire each of a daily one would take long.
fn announced(zone: &str, cron: &str) -> Outcome<Vec<Timestamp>> {
    let (model, folder, zone) = (Mock::new([]), tempfile::tempdir()?, TimeZone::posix(zone)?);
    let (clock, end) = (Clock::stopped_at(start_of(2026, &zone)?), start_of(2027, &zone)?);
    let host = Host::start(Role::Run, settings(&model, folder.path())?, zone, clock)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let task = Template::new(&host, "Report", &runtime.block_on(orders(&host, folder.path()))?)?;
    let schedule = Schedule::new(&host, "a", Timing::cron(cron)?, None, task);
    Ok(schedule.runs_ahead(&host).take_while(|&slot| slot < end).collect())
}

fn start_of(year: i16, zone: &TimeZone) -> Outcome<Timestamp> {
    Ok(zone.to_timestamp(date(year, 1, 1).at(0, 0, 0, 0))?)
}

#[test]
fn a_clock_that_was_far_ahead_costs_no_slot_and_a_small_step_back_repeats_none() {
    for (added_at, first) in
        [("2036-01-01T00:00Z", "2026-01-01T09:00Z"), ("2026-01-01T10:00Z", "2026-07-01T09:00Z")]
    {
        let fired = firings("UTC0", "0 9 1 1,7 *", added_at.parse().ok()).unwrap();
        let first: Timestamp = first.parse().unwrap();
        assert_eq!(fired[0].as_second(), first.as_second(), "added at {added_at}");
    }
}

/// The expectations are plain arithmetic on each zone's offsets, with no cron or zone rules.
#[test]
fn a_year_of_schedules_fires_exactly_the_right_slots() {
    // A zone's rule, its offsets in minutes in January and in July, and when it changes in 2026.
    for (zone, [january, july], changes) in [
        ("EST5EDT,M3.2.0,M11.1.0", [-300, -240], ["2026-03-08T07:00Z", "2026-11-01T06:00Z"]),
        ("CET-1CEST,M3.5.0,M10.5.0/3", [60, 120], ["2026-03-29T01:00Z", "2026-10-25T01:00Z"]),
        // Lord Howe Island moves its clocks by half an hour.
        (
            "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0",
            [660, 630],
            ["2026-04-04T15:00Z", "2026-10-03T15:30Z"],
        ),
    ] {
        let [first, second] = changes.map(|time| time.parse::<Timestamp>().unwrap());
        let offset = |time| if (first..second).contains(&time) { july } else { january };
        let minutes = SignedDuration::from_mins;
        // The first moment at which the wall clock shows `wall` or later.
        let moment = |wall: Timestamp| {
            let earliest = wall - minutes(january.max(july));
            (0..).map(|it| earliest + minutes(it)).find(|&it| it + minutes(offset(it)) >= wall)
        };
        // Each day is counted from Thursday, 1 January, so 3 is a Sunday.
        let new_year: Timestamp = "2026-01-01T00:00Z".parse().unwrap();
        let fired = |cron| firings(zone, cron, None).unwrap();
        let daily = announced(zone, "15,45 1,2 * * *").unwrap();
        for (found, weekdays, times) in [
            (daily, &[0, 1, 2, 3, 4, 5, 6][..], &[75, 105, 135, 165][..]),
            (fired("15 2 * * SUN"), &[3], &[135]),
            (fired("45 1 * * SUN"), &[3], &[105]),
        ] {
            let days = (0..365).filter(|day| weekdays.contains(&(day % 7)));
            let walls = days.flat_map(|day| times.iter().map(move |time| day * 1440 + time));
            let mut expected: Vec<_> =
                walls.filter_map(|it| moment(new_year + minutes(it))).collect();
            // Two times in one gap fire as one.
            expected.dedup();
            let seconds =
                |times: &[Timestamp]| times.iter().map(|it| it.as_second()).collect::<Vec<_>>();
            assert_eq!(seconds(&found), seconds(&expected), "{times:?} in {zone}");
        }
    }
}
