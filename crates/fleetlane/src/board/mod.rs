//! `board`: the fleet on one live screen. It sleeps until a key or a bell.

mod draw;
mod list;
mod order;
mod pager;
mod state;

use std::io::IsTerminal;
use std::ops::ControlFlow;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use fleetlane_conductor::ops::{self, Filter, Overview};
use fleetlane_conductor::view::Group;
use fleetlane_conductor::{Error, Home, Result, binary};
use order::Order;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event};
use ratatui::crossterm::execute;
use state::{Board, Wish};

use crate::cli::embedded::{self, Answer};
use crate::render::Exit;

/// The most of a diff or a log that is shown.
const PAGE_BYTES: usize = 4 << 20;
/// What is not running has its age in minutes.
const CLOCK: Duration = Duration::from_secs(60);

enum News {
    Input(std::io::Result<Event>),
    Fleet(Result<Overview>),
    Done(Answer),
}

pub fn run(home: &mut Home) -> Result<Exit> {
    if !(std::io::stdin().is_terminal() && std::io::stdout().is_terminal()) {
        return Err(Error::usage("the board needs a terminal", "`fleetlane status` prints the same"));
    }
    // While its path is still known: an upgrade may replace the file.
    binary();
    let (tell, news) = mpsc::channel();
    thread::spawn({
        let (tell, root) = (tell.clone(), home.root().to_owned());
        move || follow_the_fleet(&root, &tell).or_else(|error| tell.send(News::Fleet(Err(error))))
    });
    let Ok(News::Fleet(first)) = news.recv() else { unreachable!("nothing else tells any news yet") };
    let board = Board::new(first?);
    let shown = enter().and_then(|mut terminal| show(&mut terminal, board, home, (tell, news)));
    leave();
    shown.map(|()| Exit::Done)
}

fn enter() -> Result<DefaultTerminal> {
    let terminal = ratatui::try_init()?;
    Ok(execute!(std::io::stdout(), EnableBracketedPaste).map(|()| terminal)?)
}

fn leave() {
    drop(execute!(std::io::stdout(), DisableBracketedPaste, ratatui::crossterm::cursor::Show));
    ratatui::restore();
}

fn show(
    terminal: &mut DefaultTerminal,
    mut board: Board,
    home: &mut Home,
    (tell, news): (Sender<News>, Receiver<News>),
) -> Result<()> {
    let (next_key, turns) = mpsc::channel();
    thread::spawn({
        let tell = tell.clone();
        move || read_keys(&tell, &turns)
    });
    let in_colour = anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never;
    loop {
        terminal.draw(|frame| draw::board(frame, &mut board, in_colour))?;
        match news.recv_timeout(CLOCK) {
            Ok(News::Fleet(overview)) => board.update(overview?),
            Ok(News::Done(answer)) => board.tell(answer),
            Ok(News::Input(event)) => {
                match board.hear(&event?) {
                    Some(Wish::Quit) => return Ok(()),
                    Some(Wish::Decisions) => board.open_decisions(ops::decisions(home, false)?.decisions),
                    Some(Wish::Carry(order)) if order.needs_the_terminal() => {
                        leave();
                        let answer = carry_out(&order, true);
                        *terminal = enter()?;
                        board.tell(answer);
                    }
                    Some(Wish::Carry(order)) => {
                        let tell = tell.clone();
                        thread::spawn(move || tell.send(News::Done(carry_out(&order, false))));
                    }
                    None => {}
                }
                let _ = next_key.send(());
            }
            Err(_) => {}
        }
    }
}

/// One at a time, so that none is taken from a pane that has been given the terminal.
fn read_keys(tell: &Sender<News>, turns: &Receiver<()>) {
    while tell.send(News::Input(event::read())).is_ok() && turns.recv().is_ok() {}
}

fn follow_the_fleet(root: &Path, tell: &Sender<News>) -> Result<()> {
    ops::follow(&mut Home::open(root)?, |home| {
        let began = Instant::now();
        let overview = ops::status(home, &Filter::default())?;
        let (took, is_busy) = (began.elapsed(), overview.tasks.iter().any(|it| it.standing.group == Group::Running));
        if tell.send(News::Fleet(Ok(overview))).is_err() {
            return Ok(ControlFlow::Break(()));
        }
        // However large and busy the fleet, the board takes a small share of one core.
        thread::sleep((took * 3).max(Duration::from_millis(50)));
        // What a job is doing rings no bell.
        Ok(ControlFlow::Continue(is_busy.then(|| (took * 16).max(Duration::from_secs(1)))))
    })
}

fn carry_out(order: &Order, on_the_terminal: bool) -> Answer {
    let mut answer = Answer { text: String::new(), is_error: false };
    for words in order.commands() {
        let mut command = embedded::apart(words);
        match on_the_terminal {
            true => command.stdin(Stdio::inherit()).stdout(Stdio::inherit()),
            false => command.process_group(0),
        };
        answer = Answer::of_process(PAGE_BYTES, command.output());
        if answer.is_error {
            break;
        }
    }
    answer
}
