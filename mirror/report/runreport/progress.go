package runreport

import (
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/datamirror/datamirror/mirror"
)

const refresh = 150 * time.Millisecond

// ShowProgress draws a bar on a terminal until the function that it returns is called.
func ShowProgress(terminal io.Writer, progress *mirror.Progress) (stop func()) {
	started := time.Now()
	files := func(decor.Statistics) string {
		return fmt.Sprintf("%s/%s files ", humanize.Comma(progress.FilesDone.Load()), humanize.Comma(progress.FilesExpected.Load()))
	}
	bytes := func(s decor.Statistics) string {
		rate := float64(s.Current) / time.Since(started).Seconds()
		text := fmt.Sprintf(" %s/%s, %s/s", size(s.Current), size(s.Total), size(int64(rate)))
		if rate > 0 {
			text += fmt.Sprintf(", %s left", time.Duration(float64(s.Total-s.Current)/rate)*time.Second)
		}
		return text
	}
	bars := mpb.New(mpb.WithOutput(terminal), mpb.WithRefreshRate(refresh), mpb.WithWidth(30))
	bar := bars.AddBar(0, mpb.PrependDecorators(decor.Any(files)), mpb.AppendDecorators(decor.Any(bytes)))
	stopped := make(chan struct{})
	go func() {
		for tick := time.Tick(refresh); ; {
			select {
			case <-stopped:
				bar.Abort(true)
				return
			case <-tick:
				done := progress.BytesDone.Load()
				bar.SetTotal(max(progress.BytesExpected.Load(), done), false)
				bar.SetCurrent(done)
			}
		}
	}()
	return func() {
		close(stopped)
		bars.Wait()
	}
}
