module github.com/photoz/photoz/internal/kernel/gen

go 1.26.8
