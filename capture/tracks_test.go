package capture

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	speechFixture = "../audio-fixtures/words.wav"
	picture       = "-f lavfi -i color=s=16x16:r=25:d=40"
)

// ffmpegFile makes a file with the given arguments.
func ffmpegFile(t *testing.T, name, args string) string {
	t.Helper()
	if _, err := exec.LookPath("ffmpeg"); err != nil || testing.Short() {
		t.Skip("runs ffmpeg")
	}
	path := filepath.Join(t.TempDir(), name)
	cmd := exec.CommandContext(t.Context(), "ffmpeg", append(strings.Fields(args), path)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return path
}

// bothWays opens path from the disk and from a pipe.
func bothWays(t *testing.T, path string, cfg FileConfig) []*File {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	fromDisk, diskErr := OpenFile(path, cfg)
	fromPipe, pipeErr := Decode(io.MultiReader(bytes.NewReader(content)), "pipe", cfg)
	if diskErr != nil || pipeErr != nil {
		t.Fatal(diskErr, pipeErr)
	}
	t.Cleanup(func() {
		fromDisk.Close()
		fromPipe.Close()
	})
	return []*File{fromDisk, fromPipe}
}

// soundSpan returns where the first and the last loud sample are.
func soundSpan(t *testing.T, f *File) (first, last time.Duration) {
	t.Helper()
	pcm := newMixer(f.Format()).mix(readAll(t, f))
	loud := func(s float32) bool { return s > 0.05 }
	from := slices.IndexFunc(pcm, loud)
	slices.Reverse(pcm)
	to := len(pcm) - slices.IndexFunc(pcm, loud)
	return durationOf(int64(from), f.Format().Rate), durationOf(int64(to), f.Format().Rate)
}

func TestAudioFollowsTheContainersClock(t *testing.T) {
	first, last := soundSpan(t, bothWays(t, speechFixture, FileConfig{})[0])
	for _, container := range []string{"mkv -c:a flac", "mp4 -c:a aac", "ts -c:a mp2 -c:v mpeg2video"} {
		ending, codecs, _ := strings.Cut(container, " ")
		for _, c := range []struct{ late, jump time.Duration }{{3 * time.Second, 0}, {time.Second, 15 * time.Second}} {
			if ending == "mp4" && c.jump > 0 {
				continue // its muxer closes the gap
			}
			t.Run(fmt.Sprint(ending, c), func(t *testing.T) {
				path := ffmpegFile(t, "a."+ending, fmt.Sprintf(`%s -itsoffset %v -i %s -af asetpts=PTS+gte(T\,%v)*%v/TB %s`,
					picture, c.late.Seconds(), speechFixture, (c.late+(first+last)/2).Seconds(), c.jump.Seconds(), codecs))
				for _, f := range bothWays(t, path, FileConfig{}) {
					from, to := soundSpan(t, f)
					if (from-first-c.late).Abs() > 60*ms || (to-last-c.late-c.jump).Abs() > 60*ms {
						t.Errorf("%s: speech from %v to %v, want %v to %v", f.name, from, to, first+c.late, last+c.late+c.jump)
					}
				}
			})
		}
	}
}

// Broadcasts switch between stereo and 5.1, and recordings get joined end to end.
func TestJoinedStreamsNeitherLoseNorGainTime(t *testing.T) {
	whole := bothWays(t, speechFixture, FileConfig{})[0]
	_, last := soundSpan(t, whole)
	for _, ending := range []string{"ac3", "ts"} {
		var joined []byte
		for _, channels := range []string{"2", "6"} {
			part, err := os.ReadFile(ffmpegFile(t, "a."+ending, "-i "+speechFixture+" -ar 48000 -c:a ac3 -ac "+channels))
			if err != nil {
				t.Fatal(err)
			}
			joined = append(joined, part...)
		}
		for _, f := range bothWays(t, writeFile(t, joined), FileConfig{Channel: 1}) {
			if _, to := soundSpan(t, f); (to - whole.Length() - last).Abs() > 150*ms {
				t.Errorf("%s from %s: speech ends at %v, want %v", ending, f.name, to, whole.Length()+last)
			}
		}
	}
}

func TestTheDefaultTrackIsTakenUnlessAnotherIsNamed(t *testing.T) {
	path := ffmpegFile(t, "a.mkv", "-f lavfi -i sine=440:d=1 -f lavfi -i sine=880:d=1 -map 0 -map 1 -c:a flac "+
		"-disposition:a:0 0 -disposition:a:1 default -metadata:s:a:0 language=deu")
	for track, pitch := range []float64{880, 440, 880} {
		for _, f := range bothWays(t, path, FileConfig{Track: track}) {
			level, said := amplitudeAt(readAll(t, f), pitch, f.Format().Rate), strings.Join(f.Warnings(), "; ")
			if mentioned := strings.Contains(said, `track 2 of 2 (1 is "deu")`); level < 0.1 || mentioned != (track == 0) {
				t.Errorf("track %d from %s has %v Hz at %.2f, and says %q", track, f.name, pitch, level, said)
			}
		}
	}
	for file, want := range map[string]string{path: "has 2 (", speechFixture: "has only one"} {
		if _, err := OpenFile(file, FileConfig{Track: 3}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("track 3 of %s: %v", file, err)
		}
	}
}

func TestAGuessedLengthIsNotClaimed(t *testing.T) {
	// The silence has a far lower bit rate than the speech.
	f := bothWays(t, ffmpegFile(t, "a.aac", "-i "+speechFixture+" -af adelay=8000 -q:a 1"), FileConfig{})[0]
	if readAll(t, f); f.ClaimedLength() != 0 || len(f.Warnings()) > 0 {
		t.Errorf("it claims %v, and warns of %q", f.ClaimedLength(), f.Warnings())
	}
}

func TestAnMP3ThatWasCutShortSaysSo(t *testing.T) {
	path := ffmpegFile(t, "a.mp3", "-i "+speechFixture)
	for _, cut := range []bool{false, true} {
		if cut {
			if err := os.Truncate(path, 12000); err != nil {
				t.Fatal(err)
			}
		}
		f := bothWays(t, path, FileConfig{})[0]
		if readAll(t, f); strings.Contains(fmt.Sprint(f.Warnings()), "truncated") != cut {
			t.Errorf("cut: %v; warnings: %q", cut, f.Warnings())
		}
	}
}

func TestOneChannelOfAFile(t *testing.T) {
	channels := [][]float32{{0.5, 0.5}, {0.25, -0.25}, {0, 0}, {-0.5, 0.5}}
	path := writeFile(t, wavOf(Format{Rate, 4}, []float32{0.5, 0.25, 0, -0.5, 0.5, -0.25, 0, 0.5}))
	for i, want := range channels {
		for _, f := range bothWays(t, path, FileConfig{Channel: i + 1}) {
			if got := readAll(t, f); !slices.Equal(got, want) || f.Format().Channels != 1 || len(f.Warnings()) > 0 {
				t.Errorf("channel %d is %v in %v, with %q", i+1, got, f.Format(), f.Warnings())
			}
		}
	}
	if said := bothWays(t, path, FileConfig{})[0].Warnings(); len(said) != 1 || !strings.Contains(said[0], "--channel") {
		t.Errorf("mixing four channels says %q", said)
	}
	if _, err := OpenFile(path, FileConfig{Channel: 5}); err == nil || !strings.Contains(err.Error(), "has 4") {
		t.Errorf("channel 5: %v", err)
	}
}
