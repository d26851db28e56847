package engine

// Idle reports whether all the speech that was fed has had its final.
func (s *Stream) Idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.audio.open == nil && s.audio.run == 0 && len(s.audio.ended) == 0
}
