//! Draws rows as an SVG terminal. It brings its own background, so it suits any page.

use anstyle::{AnsiColor, Color, Effects, Style};

use super::{display::USUAL_COLUMNS, row::Row};

const CELL_WIDTH: f32 = 8.4;
const ROW_HEIGHT: usize = 18;
const MARGIN: usize = 16;

pub fn draw(rows: &[Row]) -> String {
    let width = (f32::from(USUAL_COLUMNS) * CELL_WIDTH) as usize + 2 * MARGIN;
    let height = rows.len() * ROW_HEIGHT + 2 * MARGIN;
    let lines = rows.iter().enumerate().filter(|(_, row)| !row.is_blank());
    let lines: String = lines.map(|(number, row)| line(number, row)).collect();
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">
<title>A recorded run of chatcli's tour, with a scripted model</title>
<rect width="{width}" height="{height}" rx="8" fill="#1b1f27"/>
<g font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14" fill="#e2e6ec">
{lines}</g>
</svg>
"##
    )
}

fn line(number: usize, row: &Row) -> String {
    let baseline = MARGIN + (number + 1) * ROW_HEIGHT - 4;
    let spans: String = row.0.iter().map(|(style, text)| span(*style, text)).collect();
    format!("<text x=\"{MARGIN}\" y=\"{baseline}\" xml:space=\"preserve\">{spans}</text>\n")
}

fn span(style: Style, text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let fill = fill(style).map(|colour| format!(" fill=\"{colour}\"")).unwrap_or_default();
    let is_bold = style.get_effects().contains(Effects::BOLD);
    let weight = if is_bold { " font-weight=\"bold\"" } else { "" };
    format!("<tspan{fill}{weight}>{text}</tspan>")
}

fn fill(style: Style) -> Option<&'static str> {
    let Some(Color::Ansi(colour)) = style.get_fg_color() else {
        return style.get_effects().contains(Effects::DIMMED).then_some("#98a2b0");
    };
    match colour.bright(false) {
        AnsiColor::Red => Some("#ff8a80"),
        AnsiColor::Green => Some("#7ee29a"),
        AnsiColor::Yellow => Some("#f0cc70"),
        AnsiColor::Magenta => Some("#d7a9ff"),
        AnsiColor::Cyan => Some("#6fd6e8"),
        _ => None,
    }
}
