import { Component, type ReactNode } from 'react';
import { Problem } from './states.js';

interface Props {
  /** Going elsewhere clears the error. */
  place: string;
  children: ReactNode;
}

/** Keeps the navigation alive when a page throws, as one does if its code was replaced by an upgrade. */
export class Crash extends Component<Props, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override componentDidUpdate({ place }: Props) {
    if (this.state.error && place !== this.props.place) this.setState({ error: undefined });
  }

  override render() {
    const { error } = this.state;
    return error ? <Problem error={error} retry={() => location.reload()} /> : this.props.children;
  }
}
