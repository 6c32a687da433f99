//! The board's layout. Colour only repeats what a word or a mark says.

use fleetlane_conductor::view::{Group, TaskView};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph};

use super::list::{List, Row};
use super::pager::{Subject, wrapped};
use super::state::{Board, Prompt};
use crate::render::{
    BOLD, DIM, PLAIN, Page, WARNING, brief_duration, detail, heading_of, seconds_since, style_of, visible,
};

const NOTICE_LINES: usize = 3;
const ABOUT_LINES: u16 = 4;
const WIDEST_ID: usize = 24;

const LOOKS: &str = "e evidence|l log|d diff|w why|y decide";
const ACTS: &str = "n dispatch|s send|a attach|r retry|x stop";

pub fn board(frame: &mut Frame, board: &mut Board, in_colour: bool) {
    let width = frame.area().width;
    let about = match (&board.prompt, &board.told) {
        (Some(prompt), _) => Some(asking(prompt)),
        (None, None) if board.pager.is_none() => Some(board.list.chosen().map(about).unwrap_or_default()),
        (None, told) => told.clone(),
    };
    let about_height = about.as_ref().map_or(0, |_| ABOUT_LINES + 1);
    let heights = [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(about_height), Constraint::Length(3)];
    let [top, body, below, keys] = Layout::vertical(heights).areas(frame.area());
    board.page = body.height.max(3) as isize - 2;

    let (title, aside) = match &mut board.pager {
        Some(pager) => {
            let (lines, place) = pager.lines(width, body.height.into());
            frame.render_widget(Paragraph::new(lines), body);
            (pager.subject.title(), place)
        }
        None => {
            frame.render_widget(Paragraph::new(tasks(&mut board.list, body)), body);
            let filter = Some(&board.list.filter).filter(|text| !text.is_empty()).map(|text| format!("/{text}"));
            (board.list.totals.clone(), filter.unwrap_or_default())
        }
    };
    frame.render_widget(Line::from(title).bold(), top);
    frame.render_widget(Line::from(aside).right_aligned(), top);
    let ruled = || Block::new().borders(Borders::TOP).border_style(ratatui::style::Style::new().dim());
    frame.render_widget(Paragraph::new(wrapped(&about.unwrap_or_default(), width)).block(ruled()), below);
    frame.render_widget(Paragraph::new(key_lines(board)).block(ruled()), keys);
    if let Some(prompt) = board.prompt.as_ref().filter(|prompt| prompt.takes_text()) {
        input(frame, prompt, below.rows().next_back().unwrap_or_default());
    }
    if !in_colour {
        frame.buffer_mut().content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
    }
}

fn tasks(list: &mut List, area: Rect) -> Vec<Line<'static>> {
    let notices = Page::made(|page| {
        page.halted(&list.overview);
        page.notices(&list.overview.notices, &list.overview.tasks);
    });
    let mut lines = if notices.is_empty() { Vec::new() } else { wrapped(&notices, area.width) };
    lines.truncate(NOTICE_LINES);
    let none = if list.filter.is_empty() {
        "There are no tasks. Add one: fleetlane add \"<what>\""
    } else {
        "No task matches."
    };
    let rows = list.rows(usize::from(area.height).saturating_sub(lines.len()));
    lines.extend(rows.is_empty().then(|| none.into()));
    let tasks = || rows.iter().filter_map(|row| if let Row::Task(task, _) = row { Some(task) } else { None });
    let widest =
        |text: fn(&TaskView) -> String| tasks().map(|it| console::measure_text_width(&text(it))).max().unwrap_or(0);
    let id = widest(|task| task.id.to_string()).min(WIDEST_ID.max(usize::from(area.width) / 4));
    let [stage, age_width, cost_width] = [|task: &TaskView| task.standing.stage.to_owned(), age, cost].map(widest);
    let rest = usize::from(area.width).saturating_sub(id + stage + age_width + cost_width + 10).max(1);
    lines.extend(rows.iter().flat_map(|row| match row {
        Row::Heading(group, count) => vec![Line::from(vec![heading_of(*group).bold(), format!(" {count}").dim()])],
        Row::Task(task, is_chosen) => {
            let line = Page::made(|page| {
                page.spans([
                    (PLAIN, format!("{} {}  ", if *is_chosen { '>' } else { ' ' }, fit(task.id.as_str(), id)).as_str()),
                    (style_of(task.standing.group), &fit(task.standing.stage, stage)),
                    (PLAIN, &format!("  {}", fit(&detail(task), rest))),
                    (DIM, &format!("  {:>age_width$}  {:>cost_width$}", age(task), cost(task))),
                ]);
            });
            let mut line = wrapped(&line, u16::MAX);
            if *is_chosen {
                line = line.iter().map(|line| Line::from(line.to_string()).reversed()).collect();
            }
            line
        }
    }));
    lines
}

fn fit(text: &str, width: usize) -> String {
    console::pad_str(&visible(text).replace('\t', " "), width, console::Alignment::Left, Some("…")).into_owned()
}

/// In seconds only while it runs, as only then is the screen drawn that often.
fn age(task: &TaskView) -> String {
    let seconds = task.standing.since.map(seconds_since);
    match seconds {
        Some(seconds @ ..600) if task.standing.group != Group::Running => format!("{}m", seconds / 60),
        seconds => seconds.map(brief_duration).unwrap_or_default(),
    }
}

fn cost(task: &TaskView) -> String {
    task.lane.as_ref().map(|lane| lane.usage.to_string()).unwrap_or_default()
}

fn about(task: &TaskView) -> String {
    let standing = &task.standing;
    Page::made(|page| {
        page.spans([(BOLD, task.id.as_str()), (PLAIN, &format!("  {}", task.title))]);
        Some(&standing.detail).iter().filter(|text| !text.is_empty()).for_each(|text| page.line(text));
        standing.next_action.iter().for_each(|action| page.styled(0, WARNING, format!("→ {action}")));
        standing.excerpt.iter().for_each(|line| page.styled(0, DIM, format!("│ {line}")));
    })
}

fn asking(prompt: &Prompt) -> String {
    Page::made(|page| match &prompt.order {
        Some(order) => page.styled(0, WARNING, order),
        None => page.line("Only tasks with this in their id or title"),
    })
}

fn input(frame: &mut Frame, Prompt { order, input }: &Prompt, area: Rect) {
    let label = Line::from(format!("{}: ", order.as_ref().and_then(|it| it.question()).unwrap_or("filter"))).bold();
    let [left, right] = Layout::horizontal([Constraint::Length(label.width() as u16), Constraint::Fill(1)]).areas(area);
    let scroll = input.visual_scroll(usize::from(right.width).saturating_sub(1));
    frame.render_widget(ratatui::widgets::Clear, area);
    frame.render_widget(label, left);
    let shown = Paragraph::new(input.value()).scroll((0, u16::try_from(scroll).unwrap_or(u16::MAX)));
    frame.render_widget(shown, right);
    frame.set_cursor_position((right.x + input.visual_cursor().saturating_sub(scroll) as u16, right.y));
}

fn key_lines(board: &Board) -> Vec<Line<'static>> {
    let lines = match (&board.prompt, board.pager.as_ref().map(|pager| &pager.subject)) {
        (Some(Prompt { order: Some(_), .. }), _) => ["Enter do it|Esc leave it".to_owned(), String::new()],
        (Some(_), _) => ["Enter keep the filter|Esc show all".to_owned(), String::new()],
        (_, Some(Subject::Decisions(..))) => {
            ["1-9 choose|←→ other decisions|↑↓ scroll|q back".to_owned(), String::new()]
        }
        (_, Some(_)) => [format!("{LOOKS}|↑↓ scroll|g/G top, end"), format!("{ACTS}|q back")],
        (_, None) => [format!("{LOOKS}|↑↓ move|Tab next group"), format!("{ACTS}|/ filter|q quit")],
    };
    let spans = |(key, does): (&str, &str)| [Span::from(key.to_owned()).bold(), format!(" {does}  ").into()];
    lines.iter().map(|line| line.split('|').filter_map(|it| it.split_once(' ')).flat_map(spans).collect()).collect()
}
