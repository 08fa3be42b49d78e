import { colors, oneLine, printable } from './output.js';

const CLEAR_LINE = '\r\x1b[2K';

/** The progress area on stderr: finished lines, a model's text as it comes, and below them one line that is redrawn. */
export class Screen {
  /** While set, nothing new is written. */
  muted = false;
  private status = '';
  private statusDrawn = false;
  private midLine = false;

  line(styled: string): void {
    if (this.muted) return;
    this.clear();
    process.stderr.write(`${styled}\n`);
    this.draw();
  }

  modelText(text: string): void {
    if (this.muted) return;
    if (!this.midLine) this.clear();
    const indented = printable(text).replaceAll('\n', '\n    ');
    process.stderr.write(colors.dim(this.midLine ? indented : `    ${indented}`));
    this.midLine = true;
  }

  setStatus(text: string): void {
    if (text === this.status && this.statusDrawn) return;
    this.status = text;
    if (this.midLine) return;
    this.clear();
    this.draw();
  }

  /** Leaves the cursor at the start of an empty line. */
  clear(): void {
    if (this.statusDrawn) process.stderr.write(CLEAR_LINE);
    if (this.midLine) process.stderr.write('\n');
    this.statusDrawn = this.midLine = false;
  }

  private draw(): void {
    if (this.muted || !this.status || !process.stderr.isTTY || process.env.TERM === 'dumb') return;
    // A line that wrapped could not be erased, so wrapping is off while it is written.
    process.stderr.write(`\x1b[?7l${colors.cyan('…')} ${oneLine(this.status, 200)}\x1b[?7h`);
    this.statusDrawn = true;
  }
}
